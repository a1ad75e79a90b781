/* Reads the ways in which ONNX Runtime's messages name a node. */
#include "runtime/blame.h"

#include "graph/names.h"
#include "graph/query.h"

/* What stands before and after the name. */
static const struct {
    const char *before, *after;
} MENTIONS[] = {
    {"node. Name:'", "'"},  {"node with name '", "'"},
    {"In Node, (\"", "\""}, {"Node (", ")"},
    {"node (", ")"},        {"Node(", ")"},
    {"node name: ", ")"},   {"Node:", " "},
    {"Node '", "'"},        {"node '", "'"},
    {"node name (", ")"},   {"name: ", " OpType"},
};

/* A name may hold what ends it, so each end is tried. */
static Node *node_named_at(const Model *model, Str text, const char *after)
{
    for (size_t size = 1; size < text.size; size++) {
        if (!str_starts_with(str_slice(text, size, text.size), str_from(after)))
            continue;
        Node *node = model_nodes_named(model, str_slice(text, 0, size));
        if (node)
            return node;
    }
    return NULL;
}

/* An error inside a subgraph names the outer node first, so the last mention is the cause. */
static Node *last_named_node(const Model *model, Str message)
{
    for (size_t start = message.size; start-- > 0;) {
        for (size_t i = 0; i < COUNT_OF(MENTIONS); i++) {
            Str rest = str_slice(message, start, message.size);
            Node *node = str_skip(&rest, MENTIONS[i].before)
                             ? node_named_at(model, rest, MENTIONS[i].after)
                             : NULL;
            if (node)
                return node;
        }
    }
    return NULL;
}

static Node *first_of_unknown_operator(Arena *scratch, const Model *model, Str message)
{
    if (!str_contains(message, STR("is not a registered function/op")))
        return NULL;
    EACH_MODEL_NODE (node, model) {
        Str mention = str_format(scratch, " %.*s:%.*s(", STR_ARG(node->kind->domain),
                                 STR_ARG(node->kind->op));
        if (mention.size && str_contains(message, mention))
            return node;
    }
    return NULL;
}

/* The runtime inlines functions, and names their nodes _inlfunc_FUNCTION_NODE. */
static Node *inlined_node(Arena *scratch, const Model *model, Str message)
{
    if (!str_contains(message, STR("_inlfunc_")))
        return NULL;
    EACH_MODEL_NODE (node, model) {
        const Function *function = graph_root(node->graph)->function;
        if (function &&
            str_contains(message, str_format(scratch, "_inlfunc_%.*s_%.*s'",
                                             STR_ARG(function->kind.op), STR_ARG(node->name))))
            return node;
    }
    return NULL;
}

/* It also inlines the branch of a constant If, and then keeps just the operator in the name. */
static Node *node_of_decided_branch(Arena *scratch, const Model *model, Str message)
{
    if (!str_contains(message, STR("_branch_")))
        return NULL;
    Node *found = NULL;
    EACH_MODEL_NODE (node, model) {
        if (!node->graph->owner ||
            !str_contains(message, str_format(scratch, "_if_%.*s_%.*s",
                                              STR_ARG(graph_attribute(node->graph)->name),
                                              STR_ARG(node->kind->op))))
            continue;
        if (found)
            return NULL;
        found = node;
    }
    return found;
}

Node *blame_node(Arena *scratch, const Model *model, Str message)
{
    Node *node = first_of_unknown_operator(scratch, model, message);
    if (!node)
        node = inlined_node(scratch, model, message);
    if (!node)
        node = node_of_decided_branch(scratch, model, message);
    return node ? node : last_named_node(model, message);
}

Str blame_cause(Str message)
{
    static const char *const LEAD_INS[] = {
        "Status Message: ", "inferencing failed: ", "InferenceError] ", "error(s): "};
    for (size_t start = message.size; start-- > 0;) {
        Str rest = str_slice(message, start, message.size);
        for (size_t i = 0; i < COUNT_OF(LEAD_INS); i++)
            if (str_skip(&rest, LEAD_INS[i]))
                return rest;
    }
    return message;
}
