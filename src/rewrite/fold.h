/* Computes nodes whose inputs are constants, and puts constants in their place. */
#ifndef ONNXED_REWRITE_FOLD_H
#define ONNXED_REWRITE_FOLD_H

#include "graph/change.h"

/* Whether a rewrite may take the node at its word: it is an operator of the default domain with an
 * output, its attributes are its own, and its operands agree. A stale stored type is no obstacle.
 */
bool node_is_rewritable(const Edit *edit, const Node *node);

/* Folds one node by facts that are up to date for it. Unless `may_grow`, it declines where the
 * results would take much more room than the constants that they free. */
MUST_CHECK Status fold_node(Edit *edit, Node *node, bool may_grow, bool *folded);

#endif
