/* The table of interned names, as the rest of graph/ maintains it. Others use graph/names.h. */
#ifndef ONNXED_GRAPH_NAME_INDEX_H
#define ONNXED_GRAPH_NAME_INDEX_H

#include "graph/model.h"

Names *name_index_new(void);
void name_index_free(Names *names);

/* Each interned name heads a chain of its bearers, so none of these allocates. */
void name_index_add_node(Node *node);
void name_index_remove_node(Node *node);
void name_index_add_value(Value *value);
void name_index_remove_value(Value *value);

#endif
