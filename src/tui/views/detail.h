/* The pane below the front view. */
#ifndef ONNXED_TUI_VIEWS_DETAIL_H
#define ONNXED_TUI_VIEWS_DETAIL_H

#include "tui/editor.h"

/* The graph view's `describe`. */
MUST_CHECK Status detail_describe_row(Editor *editor, const View *view, View *pane);

#endif
