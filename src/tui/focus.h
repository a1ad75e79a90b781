/* The nodes of a graph that a spot depends on, and those that depend on it. */
#ifndef ONNXED_TUI_FOCUS_H
#define ONNXED_TUI_FOCUS_H

#include "base/map.h"
#include "tui/spot.h"

typedef struct {
    IdSet ancestors, descendants; /* Node ids. */
    Node *above, *below;          /* The next nodes to look at, up and down from the spot. */
    ValueList reads;
} Focus;

MUST_CHECK Status focus_find(Focus *focus, Arena *arena, Spot spot);
/* Leaves the work to focus_has(), which looks only as far from the spot as it is asked. In a graph
 * that is not sorted, that can miss nodes. */
MUST_CHECK Status focus_begin(Focus *focus, Arena *arena, Spot spot);

/* A failure marks the arena. */
bool focus_has(Focus *focus, const Node *node);

#endif
