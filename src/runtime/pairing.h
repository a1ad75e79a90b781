/* Says which value of another model corresponds to one of ours. */
#ifndef ONNXED_RUNTIME_PAIRING_H
#define ONNXED_RUNTIME_PAIRING_H

#include "base/map.h"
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

/* Whether the model begins or ends at a value that is inside the reference. */
bool pairing_is_cut(const Pairing *pairing);

/* The outputs of `side`, which is either model, that have no counterpart to be compared with. */
MUST_CHECK Status pairing_list_unpaired(Arena *arena, const Pairing *pairing, const Model *side,
                                        ValueList *unpaired);

/* Whether the original returns a value: by its name, or by its id if `shares_ids`. */
bool pairing_was_output(const Model *original, const Value *value, bool shares_ids);

/* Appends the main graph's outputs whose ids are not in `ids`, in that set's arena. */
MUST_CHECK Status outputs_not_among(const Model *model, const IdSet *ids, ValueList *outputs);

#endif
