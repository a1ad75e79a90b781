/* Draws the whole screen. */
#ifndef ONNXED_TUI_FRAME_H
#define ONNXED_TUI_FRAME_H

#include "tui/editor.h"

void frame_draw(Editor *editor);

#endif
