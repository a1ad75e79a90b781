/* Finds the rules of a set by name, and their clauses by the operator where they start. */
#ifndef ONNXED_REWRITE_ENGINE_LIBRARY_H
#define ONNXED_REWRITE_ENGINE_LIBRARY_H

#include "rewrite/engine/syntax.h"
#include "rewrite/rules.h"

/* Maps an operator's name to a ClauseList, in the order in which they are tried. */
typedef struct {
    Map by_operator;
} ClauseIndex;

/* The clauses of the named rules, indexed in the job's scratch memory. */
MUST_CHECK Status library_index_names(Job *job, RuleSet *rules, StrList names, ClauseIndex *index);
/* The clauses of the rules that have a purpose. The set owns the index. */
MUST_CHECK Status library_index_purpose(Job *job, RuleSet *rules, unsigned purpose,
                                        const ClauseIndex **index);

ClauseList index_clauses(const ClauseIndex *index, const Node *node);

#endif
