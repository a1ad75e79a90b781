/* Tells data from plumbing: constants, and arithmetic on constants and shapes. */
#ifndef ONNXED_TUI_PLUMBING_H
#define ONNXED_TUI_PLUMBING_H

#include "base/map.h"
#include "graph/model.h"

/* Adds the ids of the plumbing nodes in `graph` and in the graphs around it. */
MUST_CHECK Status plumbing_find(Graph *graph, IdSet *plumbing);

bool plumbing_has_value(const IdSet *plumbing, const Value *value);

/* Adds to `chosen` the plumbing that its nodes in `graph` need and that can be computed from what
 * they read anyway. Without it, a cut of visible rows would have shapes among its inputs. */
MUST_CHECK Status plumbing_complete(Arena *arena, Graph *graph, const IdSet *plumbing,
                                    IdSet *chosen);

#endif
