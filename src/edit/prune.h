/* Removes what no output needs. */
#ifndef ONNXED_EDIT_PRUNE_H
#define ONNXED_EDIT_PRUNE_H

#include "graph/change.h"

typedef struct {
    size_t nodes;
    size_t constants;
    size_t functions;
} Pruned;

/* Dead nodes, constants and functions, in every scope. The inputs that callers feed stay. Adds to
 * `*pruned`, which may be NULL. */
MUST_CHECK Status edit_prune(Edit *edit, Pruned *pruned);

#endif
