/* Keeps opset imports and local functions in step with the nodes that need them. */
#ifndef ONNXED_EDIT_IMPORTS_H
#define ONNXED_EDIT_IMPORTS_H

#include "graph/change.h"

/* Imports `domain` for the nodes of `graph`, unless it is imported already. A function and the
 * model share a version where either has one; otherwise it is `version`. */
MUST_CHECK Status imports_require(Edit *edit, Graph *graph, Str domain, int64_t version);

/* Adds or changes the import in the root that holds `graph`. No node is converted. */
MUST_CHECK Status imports_set(Edit *edit, Graph *graph, Str domain, int64_t version);

/* Drops the functions of these operators if nothing calls them, then the imports of their domains
 * that nothing needs. The default domain stays. */
typedef LIST(const Operator *) OperatorList;
MUST_CHECK Status imports_drop_orphaned(Edit *edit, OperatorList lost);

#endif
