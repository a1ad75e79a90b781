/* Finds the freed axis that a Loop steps through, whose old size is baked in as its count. */
#include "edit/thaw.h"

#include "edit/retarget.h"
#include "graph/query.h"

enum { MAX_TRACE = 8 };

/* The size of the axis in which a node picks by a computed position, its second input. */
static Dim indexed_size(const Thaw *thaw, const Node *node)
{
    const Value *position = node_input(node, 1);
    if (!node_is(node, "Gather Slice") || !position || value_is_constant(position))
        return dim_unknown();
    const Fact *axes = thaw_fact(thaw, node_input(node, 3));
    int64_t axis = node_int(node, "axis", 0);
    if (axes->elements && axes->count)
        dim_get(axes->elements[0].dim, &axis);
    return fact_dim(thaw_fact(thaw, node_input(node, 0)), axis);
}

static bool is_iteration_number(const Graph *body, const Value *value)
{
    for (int step = 0; step < MAX_TRACE && value; step++) {
        if (!node_is(value->producer, "Identity Cast Unsqueeze Squeeze Reshape"))
            break;
        value = node_input(value->producer, 0);
    }
    return body->inputs.count && value == body->inputs.items[0];
}

/* A node of the body that indexes an axis whose old size is the count, or NULL. */
static const Node *find_step(const Thaw *thaw, const Node *loop, bool by_iteration_number)
{
    const Fact *count = thaw_fact(thaw, node_input(loop, 0));
    const Graph *body = node_subgraph(loop, 0);
    if (!body || !count->elements || count->count != 1)
        return NULL;
    EACH_NODE_DEEP (node, body)
        if (thaw_was(thaw, indexed_size(thaw, node), count->elements[0].dim) &&
            (!by_iteration_number || is_iteration_number(body, node_input(node, 1))))
            return node;
    return NULL;
}

bool thaw_loop_stops_short(const Thaw *thaw, const Node *loop)
{
    return find_step(thaw, loop, false) != NULL;
}

Status thaw_loop_count(Thaw *thaw, Node *loop)
{
    const Node *step = find_step(thaw, loop, true);
    if (!step)
        return STATUS_OK;
    Shape size = SHAPE(indexed_size(thaw, step));
    Builder builder = builder_before(thaw->edit, loop);
    Value *count = build_sizes(&builder, NULL, &size);
    if (!thaw_fact(thaw, node_input(loop, 0))->rank)
        count = build_squeeze(&builder, count, INTS(0));
    TRY(builder.status);
    TRY(node_set_input(thaw->edit, loop, 0, count));
    return thaw_note_repair(thaw, loop);
}
