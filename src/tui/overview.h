/* What only a pass over a whole graph can tell. It stays nearly true through small edits. */
#ifndef ONNXED_TUI_OVERVIEW_H
#define ONNXED_TUI_OVERVIEW_H

#include "base/map.h"
#include "graph/model.h"

typedef struct {
    IdSet plumbing; /* Node ids. */
    Str *modules;   /* By node id. */
    size_t module_count;
    Str shared_prefix; /* Of the paths that have a slash. */
    Str widest_prefix; /* The longest one that most paths have. */
} Overview;

/* Finds the plumbing and the modules. */
MUST_CHECK Status overview_start(Overview *overview, Arena *arena, Graph *graph);
/* Finds the prefixes of the nodes that are shown, or of a sample if they are many. */
MUST_CHECK Status overview_find_prefixes(Overview *overview, Arena *scratch, NodeList shown);

/* What a node of the graph is folded by: the prefixes of its module, or else those of its name. */
Str overview_path(const Overview *overview, Node *node);

#endif
