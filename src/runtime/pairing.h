/* Says which value of another model corresponds to one of ours. */
#ifndef ONNXED_RUNTIME_PAIRING_H
#define ONNXED_RUNTIME_PAIRING_H

#include "graph/model.h"

typedef struct {
    const Model *model;
    const Model *original;  /* `model` as it was opened, with the same ids; may be NULL. */
    const Model *reference; /* The original, or another model. */
} Pairing;

/* In the original: the value of the same id, so that renames are followed, else of the same name.
 * In another model: that of its name now or as opened, else that in the same place of the
 * interface. NULL if there is none. */
Value *pairing_find(const Pairing *pairing, const Value *value);

/* Whether the reference is a cut of the model rather than the other way round. */
bool pairing_is_reversed(const Pairing *pairing);

#endif
