/* Runs command lines from keys and from the prompt, and shows what came of them. */
#ifndef ONNXED_TUI_RUN_H
#define ONNXED_TUI_RUN_H

#include "tui/editor.h"

void run_line(Editor *editor, Str line);

/* Catches up with what the engine has done: the log, the notices and the views. */
void run_catch_up(Editor *editor);

/* Runs an inspecting command for a view, without a message. Its reply lasts until the next key. */
MUST_CHECK Status run_quietly(Editor *editor, Str line, Outcome *outcome);

#endif
