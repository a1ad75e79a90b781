/* Finds the values for which onnx.checker has no type and refuses the model. It forgives that after
 * a custom operator in the same graph, but not when the operator is inside a function or branch. */
#ifndef ONNXED_EDIT_UNTYPED_H
#define ONNXED_EDIT_UNTYPED_H

#include "graph/model.h"

typedef struct {
    Value *value; /* The result of a call or an If, with no stored type. */
    /* The checker is sure to fail on it. Otherwise that depends on the operators that read it. */
    bool is_needed;
} Untyped;

typedef LIST(Untyped) UntypedList;

/* Of those in a function, where the checker ignores stored types, it lists just the needed ones. */
MUST_CHECK Status untyped_find(Arena *arena, const Model *model, UntypedList *found);

#endif
