/* Rewrite rules: the shipped ones and the user's, and the driver that applies them.
 * onnxed-rules(5) describes the language. */
#ifndef ONNXED_REWRITE_RULES_H
#define ONNXED_REWRITE_RULES_H

#include "graph/change.h"

typedef struct RuleSet RuleSet;

/* The shipped rules, which are parsed when first needed, so this is cheap. NULL on failure. */
RuleSet *rules_new(void);
void rules_free(RuleSet *rules);

/* Adds the rules of a file, all or none. `source` is what messages call it. */
MUST_CHECK Status rules_load(Job *job, RuleSet *rules, Str source, Str text, StrList *names);

/* The rest need `edit->facts`, and take NULL for the shipped rules alone. They remove the nodes
 * that they replace, and leave unused constants and imports to edit_settle(). */

/* Applies the rules marked `for simplify` throughout the model until none matches. */
MUST_CHECK Status rules_simplify(Edit *edit, RuleSet *rules, size_t *applied);

/* Replaces one node by other standard operators, written for version `opset` of the default
 * domain whatever the graph imports now. The node is read at the version that its graph imports.
 * Refuses with the reason, and without a change, if no rule can. */
MUST_CHECK Status rules_decompose(Edit *edit, RuleSet *rules, Node *node, int64_t opset);

#endif
