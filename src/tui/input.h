/* Sends each key to the question, the prompt or the command that it is bound to. */
#ifndef ONNXED_TUI_INPUT_H
#define ONNXED_TUI_INPUT_H

#include "tui/editor.h"

void input_handle(Editor *editor, KeyEvent event);

#endif
