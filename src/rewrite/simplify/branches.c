/* Puts the branch that an If always takes in its place. */
#include "rewrite/simplify/pass.h"

#include "graph/names.h"

/* Sibling subgraphs may share names, so one that moves outward may meet its own. */
static Status make_name_unique(Edit *edit, Value *value)
{
    for (Value *other = model_values_named(edit->model, value->name); other;
         other = other->next_namesake) {
        if (other != value && (graph_encloses(value->graph, other->graph) ||
                               graph_encloses(other->graph, value->graph))) {
            Str name = graph_fresh_value_name(value->graph, value->name);
            NEED(name.data);
            return value_set_name(edit, value, name);
        }
    }
    return STATUS_OK;
}

static Status move_node(Edit *edit, Node *node, Place place)
{
    TRY(node_move(edit, node, place));
    for (Node *other = model_nodes_named(edit->model, node->name); other;
         other = other->next_namesake) {
        if (other != node && other->graph == node->graph) {
            Str name = graph_fresh_node_name(node->graph, node->name);
            NEED(name.data);
            return node_set_name(edit, node, name);
        }
    }
    return STATUS_OK;
}

/* The outer graph may be one that takes no initializers. */
static Status move_initializer(Edit *edit, Value *value, Graph *graph)
{
    const Tensor *tensor = value->initializer;
    TRY(value_move(edit, value, graph));
    if (!tensor)
        return STATUS_OK;
    TRY(value_set_initializer(edit, value, NULL));
    return edit_define_constant(edit, value, tensor);
}

static Status move_contents(Pass *pass, Graph *branch, Node *owner)
{
    Edit *edit = pass->edit;
    ValueList values = {0};
    EACH_VALUE (value, branch)
        TRY(PUSH(pass->arena, &values, value));
    while (branch->first)
        TRY(move_node(edit, branch->first, place_before(owner)));
    for (size_t i = 0; i < values.count; i++) {
        Value *value = values.items[i];
        if (value->info && (value->info->graph || value->info->next))
            TRY(value_set_info(edit, value, NULL));
        if (value->graph == branch)
            TRY(move_initializer(edit, value, owner->graph));
        TRY(make_name_unique(edit, value));
    }
    return STATUS_OK;
}

static Graph *find_branch(const Node *node, bool condition)
{
    const Attribute *branch = node_attribute(node, condition ? "then_branch" : "else_branch");
    return branch && branch->type == ATTR_GRAPH && branch->count ? branch->graphs[0] : NULL;
}

static Status inline_decided_branch(Pass *pass, Node *node)
{
    DimList condition;
    if (!pass_elements(pass, node_input(node, 0), &condition) || condition.count != 1 ||
        !dim_is_constant(condition.items[0]))
        return STATUS_OK;
    Graph *taken = find_branch(node, condition.items[0].offset);
    Graph *other = find_branch(node, !condition.items[0].offset);
    if (!taken || !other || taken->inputs.count || taken->outputs.count != node->outputs.count)
        return STATUS_OK;

    ValueList results = {0};
    for (size_t i = 0; i < taken->outputs.count; i++)
        TRY(PUSH(pass->arena, &results, taken->outputs.items[i].use.value));
    TRY(graph_clear(pass->edit, other));
    TRY(graph_set_outputs(pass->edit, taken, (PortList){0}));
    TRY(move_contents(pass, taken, node));
    pass->changes++;
    return edit_replace_node(pass->edit, node, results);
}

const NodeRewrite rewrites_branches[] = {
    {"If", inline_decided_branch},
    {0},
};
