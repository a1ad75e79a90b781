/* Combines and rewrites facts. Results lie in the arena, or are an argument; their sizes may be
 * dim_unknown(). A failed allocation marks the arena and gives fact_nothing(). */
#ifndef ONNXED_SHAPE_JOIN_H
#define ONNXED_SHAPE_JOIN_H

#include "shape/fact.h"

/* What holds for a value that is either. */
const Fact *fact_join(Arena *arena, const Fact *a, const Fact *b);
/* Substitutes in every size and element, at any depth. */
const Fact *fact_substitute(Arena *arena, const Fact *fact, DimReplacer *replace, void *user);
/* Keeps the kind and the element type alone. */
const Fact *fact_without_shape(Arena *arena, const Fact *fact);
const Fact *fact_without_elements(Arena *arena, const Fact *fact);
const Fact *fact_copy(Arena *arena, Fact fact);

#endif
