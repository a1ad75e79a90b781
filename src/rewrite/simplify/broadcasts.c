/* Leaves to broadcasting what an Expand spells out. */
#include "rewrite/simplify/pass.h"

#define BROADCASTING                                                                               \
    "Add Sub Mul Div Pow Mod And Or Xor Equal Less LessOrEqual Greater GreaterOrEqual Where Min "  \
    "Max Sum"

static void broadcast_into(Shape *shape, const Shape *other)
{
    Shape longer = shape->rank >= other->rank ? *shape : *other;
    const Shape *shorter = shape->rank >= other->rank ? other : shape;
    for (int back = 1; back <= shorter->rank; back++) {
        Dim *size = &longer.dims[longer.rank - back];
        *size = dim_broadcast(*size, shorter->dims[shorter->rank - back]);
    }
    *shape = longer;
}

/* Whether the node's result keeps its shape if input `index` becomes `value`. */
static bool keeps_shape_with(Pass *pass, const Node *node, size_t index, const Value *value)
{
    Shape shape = {0}, other;
    for (size_t i = 0; i < node->inputs.count; i++) {
        if (!pass_shape(pass, i == index ? value : node_input(node, i), &other))
            return false;
        broadcast_into(&shape, &other);
    }
    return pass_shape(pass, node_output(node, 0), &other) && shapes_identical(&shape, &other);
}

static Status skip_expands(Pass *pass, Node *node)
{
    for (size_t i = 0; i < node->inputs.count && node->inputs.count <= 3; i++) {
        const Node *expand = pass_producer(pass, node_input(node, i), "Expand");
        if (expand && keeps_shape_with(pass, node, i, node_input(expand, 0)))
            TRY(pass_set_input(pass, node, i, node_input(expand, 0)));
    }
    return STATUS_OK;
}

bool cheapest_expand_target(Pass *pass, const Node *node, Shape *target)
{
    DimList written;
    Shape input, output;
    if (!pass_elements(pass, node_input(node, 1), &written) ||
        !pass_shape(pass, node_input(node, 0), &input) ||
        !pass_shape(pass, node_output(node, 0), &output) || written.count > (size_t)output.rank)
        return false;
    *target = shape_from(written.items, written.count);
    for (int back = 1; back <= target->rank && back <= input.rank; back++) {
        if (dim_identical(input.dims[input.rank - back], output.dims[output.rank - back]))
            target->dims[target->rank - back] = dim_of(1);
    }
    return true;
}

static Status drop_computed_target(Pass *pass, Node *node)
{
    Shape target;
    int64_t sizes[FACT_MAX_RANK];
    if (value_is_constant(node_input(node, 1)) || !cheapest_expand_target(pass, node, &target))
        return STATUS_OK;
    for (int axis = 0; axis < target.rank; axis++) {
        if (!dim_get(target.dims[axis], &sizes[axis]))
            return STATUS_OK;
    }
    Builder builder = builder_before(pass->edit, node);
    Value *constant = build_ints(&builder, (IntList){sizes, (size_t)target.rank});
    TRY(builder.status);
    return pass_set_input(pass, node, 1, constant);
}

const NodeRewrite rewrites_broadcasts[] = {
    {BROADCASTING, skip_expands},
    {"Expand", drop_computed_target},
    {0},
};
