/* Changes the width of a model's numbers: its floats to float16 or float, or int64 to int32. */
#ifndef ONNXED_REWRITE_PRECISION_H
#define ONNXED_REWRITE_PRECISION_H

#include "graph/journal.h"

typedef struct {
    ElemType target; /* ELEM_FLOAT16, ELEM_FLOAT or ELEM_INT32. */
    bool keep_interface;
    NodeList except; /* These keep their types, as does whatever is inside them. */
} PrecisionRequest;

typedef struct {
    size_t values; /* How many have the new type. */
    size_t casts;  /* How many were added. */
    NodeList kept; /* Nodes, constants aside, that still read or write an old type. */
} PrecisionResult;

/* An operand keeps its type where its schema lacks the new one, and so does the arithmetic on
 * sizes that leads to it. Casts join the two kinds. Needs `edit->facts`. */
MUST_CHECK Status precision_convert(Edit *edit, const PrecisionRequest *request,
                                    PrecisionResult *result);

#endif
