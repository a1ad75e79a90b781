/* Cuts a failing model down to the nodes that make it fail. */
#ifndef ONNXED_RUNTIME_REDUCE_H
#define ONNXED_RUNTIME_REDUCE_H

#include "runtime/failure_test.h"
#include "runtime/script.h"

typedef struct {
    size_t attempts;
    Symptom symptom; /* Of what is left. */
} Reduction;

/* Leaves a part that fails in the same way as the whole, by itself, and that no longer does
 * without any one of its nodes. Refuses a model that does not fail. */
MUST_CHECK Status reduce_model(const Script *script, FailureTest *test, Reduction *reduction);

#endif
