/* Finds the node that an error of ONNX Runtime is about. */
#ifndef ONNXED_RUNTIME_BLAME_H
#define ONNXED_RUNTIME_BLAME_H

#include "graph/model.h"

/* NULL if the message names neither a node nor an operator of the model. */
Node *blame_node(Arena *scratch, const Model *model, Str message);

/* The innermost error, without what the nodes around its subgraph or function put before it. */
Str blame_cause(Str message);

#endif
