/* Computes nodes whose inputs are constants, and puts constants in their place. */
#ifndef ONNXED_REWRITE_FOLD_H
#define ONNXED_REWRITE_FOLD_H

#include "graph/change.h"

/* Folds those of `nodes`, in the order given, whose inputs are constants or whose results follow
 * from proven shapes, whatever their size. The outputs stay the same values; constants that nothing
 * reads any more are removed. A node that cannot be computed stays, and a folded one has a NULL
 * `graph`. Needs `edit->facts`, and updates them. */
MUST_CHECK Status fold_nodes(Edit *edit, NodeList nodes);

/* Whether a rewrite may take the node at its word: it is an operator of the default domain with an
 * output, its attributes are its own, and its operands agree. A stale stored type is no obstacle.
 */
bool node_is_rewritable(const Edit *edit, const Node *node);

/* Folds one node by facts that are up to date for it. Unless `may_grow`, it declines where the
 * results would take much more room than the constants that they free. */
MUST_CHECK Status fold_node(Edit *edit, Node *node, bool may_grow, bool *folded);

#endif
