/* The last two lines: the status line, and the key bar or the prompt. */
#ifndef ONNXED_TUI_FOOTER_H
#define ONNXED_TUI_FOOTER_H

#include "tui/editor.h"

/* A long message or a list of completions covers the lines above. `caret` is set if keys go into a
 * prompt or answer a question. */
void footer_draw(Editor *editor, Pen *caret);

#endif
