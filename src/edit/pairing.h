/* Finds which nodes and values of two models stand for each other, even if they were renamed. */
#ifndef ONNXED_EDIT_PAIRING_H
#define ONNXED_EDIT_PAIRING_H

#include "base/job.h"
#include "graph/model.h"

typedef struct {
    const Model *model;
    Node **nodes; /* The partner of each id, or NULL. */
    Value **values;
} PairingSide;

typedef struct {
    PairingSide before, after;
    bool same_ids; /* One model is a snapshot of the other. */
} Pairing;

MUST_CHECK Status pairing_new(Arena *arena, const Model *before, const Model *after, bool same_ids,
                              Pairing *pairing);

/* Pairs the contents of two graphs, but not of their subgraphs. Outer graphs must come first. */
MUST_CHECK Status pairing_add_graphs(Pairing *pairing, const Graph *before, const Graph *after);

#endif
