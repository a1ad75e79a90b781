/* Operations on two elements, for the elementwise operators and for reductions. */
#ifndef ONNXED_SHAPE_OPS_ARITHMETIC_H
#define ONNXED_SHAPE_OPS_ARITHMETIC_H

#include "shape/element.h"

/* Where a function is NULL, the result is unknown. */
typedef struct {
    Dim (*integer)(Dim a, Dim b);
    double (*real)(double a, double b);
    Element (*fraction)(Element a, Element b); /* For floats that hold sizes. */
} Binary;

extern const Binary binary_add, binary_mul, binary_min, binary_max;

Element binary_apply(const Binary *binary, bool real, Element a, Element b);

#endif
