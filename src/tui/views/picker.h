/* Lets the user choose where to go, in the pane below the graph. */
#ifndef ONNXED_TUI_VIEWS_PICKER_H
#define ONNXED_TUI_VIEWS_PICKER_H

#include "tui/editor.h"

/* Goes to the spot at once if there is just one. */
MUST_CHECK Status picker_offer(Editor *editor, const char *title, SpotList spots);
/* The same, to enter one of a node's subgraphs. */
MUST_CHECK Status picker_offer_subgraphs(Editor *editor, Node *node);

#endif
