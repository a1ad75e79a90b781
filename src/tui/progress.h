/* Shows long work on the status line, and lets Esc or Ctrl-C cancel it. */
#ifndef ONNXED_TUI_PROGRESS_H
#define ONNXED_TUI_PROGRESS_H

#include "tui/editor.h"

/* Starts the clock for the next call into the engine. Short work shows nothing. */
void progress_begin(Editor *editor);

#endif
