/* Finds what nodes depend on and what depends on them, into and out of subgraphs. A function's body
 * is a closed scope. Each result holds the given nodes too, in graph order. */
#ifndef ONNXED_EDIT_REACH_H
#define ONNXED_EDIT_REACH_H

#include "base/map.h"
#include "graph/model.h"

MUST_CHECK Status reach_ancestors(Arena *arena, NodeList nodes, NodeList *result);
MUST_CHECK Status reach_descendants(Arena *arena, NodeList nodes, NodeList *result);
/* The nodes on any path from one of them to another. */
MUST_CHECK Status reach_between(Arena *arena, NodeList nodes, NodeList *result);

/* Adds to `ids` the id of each of `nodes`. */
MUST_CHECK Status nodes_mark(NodeList nodes, IdSet *ids);
/* Whether a node, or one that holds it, is in `ids`. */
bool node_is_within(const Node *node, const IdSet *ids);

#endif
