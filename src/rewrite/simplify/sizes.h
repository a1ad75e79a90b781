/* Builds tensors of sizes from few nodes, given where in a graph each size can be had. */
#ifndef ONNXED_REWRITE_SIMPLIFY_SIZES_H
#define ONNXED_REWRITE_SIMPLIFY_SIZES_H

#include "rewrite/simplify/pass.h"

/* The maps are keyed by the bytes of one Dim, or of several. */
typedef struct {
    Pass *pass;
    Builder builder; /* Its place must only move forward. */
    Map sources;     /* How to get one size. */
    Map holders;     /* The first value with a given shape. */
    Map vectors;     /* What is built already, as int64[count]... */
    Map scalars;     /* ...and as a scalar. */
} Sizes;

Sizes sizes_new(Pass *pass);

/* Notes that the sizes of `value` can be read from it. */
MUST_CHECK Status sizes_offer_shape(Sizes *sizes, Value *value);
/* Notes that `result` is what the elementwise `node` makes of `left` and `right`. */
MUST_CHECK Status sizes_offer_arithmetic(Sizes *sizes, const Node *node, Dim result, Dim left,
                                         Dim right);

bool sizes_can_build(const Sizes *sizes, DimList wanted);
/* These leave a failure in the builder. */
Value *sizes_build_vector(Sizes *sizes, DimList wanted);
Value *sizes_build_scalar(Sizes *sizes, Dim wanted);

#endif
