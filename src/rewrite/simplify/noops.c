/* Removes nodes whose output is one of their inputs. */
#include "rewrite/simplify/pass.h"

static Status bypass(Pass *pass, Node *node)
{
    return pass_replace(pass, node, node_input(node, 0));
}

static Status bypass_if_same_shape(Pass *pass, Node *node)
{
    bool same = pass_same_shape(pass, node_input(node, 0), node_output(node, 0));
    return same ? bypass(pass, node) : STATUS_OK;
}

static Status bypass_if_one_input(Pass *pass, Node *node)
{
    return node->inputs.count == 1 ? bypass(pass, node) : STATUS_OK;
}

static Status bypass_whole_split(Pass *pass, Node *node)
{
    return node->outputs.count == 1 ? bypass(pass, node) : STATUS_OK;
}

static Status bypass_dropout(Pass *pass, Node *node)
{
    bool inference = node_opset(node) >= 7 || node_int(node, "is_test", 0);
    if (node_input(node, 2))
        TRY(pass_is_filled_with(pass, node_input(node, 2), 0, &inference));
    return inference ? bypass(pass, node) : STATUS_OK;
}

static Status bypass_same_type(Pass *pass, Node *node)
{
    ElemType from = pass_elem(pass, node_input(node, 0));
    bool same = elem_is_known(from) && from == pass_elem(pass, node_output(node, 0));
    return same ? bypass(pass, node) : STATUS_OK;
}

static Status bypass_transpose(Pass *pass, Node *node)
{
    IntList perm = node_ints(node, "perm");
    Shape shape;
    for (size_t axis = 0; axis < perm.count; axis++) {
        if (perm.items[axis] != (int64_t)axis)
            return STATUS_OK;
    }
    bool same = perm.count || (pass_shape(pass, node_input(node, 0), &shape) && shape.rank <= 1);
    return same ? bypass(pass, node) : STATUS_OK;
}

static Status bypass_slice(Pass *pass, Node *node)
{
    IntList steps;
    if (!pass_list(pass, node, 4, "steps", &steps))
        return STATUS_OK;
    for (size_t i = 0; i < steps.count; i++) {
        if (steps.items[i] < 0)
            return STATUS_OK;
    }
    return bypass_if_same_shape(pass, node);
}

static Status bypass_pad(Pass *pass, Node *node)
{
    IntList pads;
    if (!pass_list(pass, node, 1, "pads", &pads) || !pads.count)
        return STATUS_OK;
    for (size_t i = 0; i < pads.count; i++) {
        if (pads.items[i])
            return STATUS_OK;
    }
    return bypass(pass, node);
}

static Status drop_empty_parts(Pass *pass, Node *node)
{
    ValueList kept = {0}, dropped = {0};
    int64_t axis = node_int(node, "axis", 1);
    for (size_t i = 0; i < node->inputs.count; i++) {
        Value *part = node_input(node, i);
        const Fact *fact = pass_fact(pass, part);
        bool empty = fact_is_firm(fact) && dim_is(fact_dim(fact, axis), 0);
        TRY(PUSH(pass->arena, empty ? &dropped : &kept, part));
    }
    if (kept.count == 1)
        return pass_replace(pass, node, kept.items[0]);
    if (!kept.count || !dropped.count)
        return STATUS_OK;
    pass->changes++;
    TRY(node_set_inputs(pass->edit, node, kept));
    return edit_remove_unused(pass->edit, dropped);
}

/* Replaces the node by input `kept` if input `tested` is all `number`, and broadcasts nothing. */
static Status keep_if_filled(Pass *pass, Node *node, size_t kept, size_t tested, double number)
{
    Value *result = node_input(node, kept), *other = node_input(node, tested);
    if (!node->graph || !result || !other ||
        !(value_is_constant(other) || node_is(other->producer, "Expand ConstantOfShape")))
        return STATUS_OK;
    const Fact *fact = facts_of(pass->facts, other);
    bool is_scalar = fact->rank == 0 && fact_is_firm(fact), filled = false;
    if (is_scalar || pass_same_shape(pass, result, node_output(node, 0)))
        TRY(pass_is_filled_with(pass, other, number, &filled));
    return filled ? pass_replace(pass, node, result) : STATUS_OK;
}

static Status bypass_neutral_operand(Pass *pass, Node *node)
{
    double neutral = node_is(node, "Add Sub Or Xor") ? 0 : 1;
    bool commutes = node_is(node, "Add Mul And Or Xor");
    TRY(keep_if_filled(pass, node, 0, 1, neutral));
    return commutes ? keep_if_filled(pass, node, 1, 0, neutral) : STATUS_OK;
}

static Status bypass_decided_where(Pass *pass, Node *node)
{
    for (size_t kept = 1; kept <= 2 && node->graph; kept++) {
        if (pass_same_shape(pass, node_input(node, kept), node_output(node, 0)))
            TRY(keep_if_filled(pass, node, kept, 0, kept == 1));
    }
    return STATUS_OK;
}

const NodeRewrite rewrites_noops[] = {
    {"Identity", bypass},
    {"Dropout", bypass_dropout},
    {"Cast CastLike", bypass_same_type},
    {"Reshape Flatten Squeeze Expand Tile", bypass_if_same_shape},
    {"Transpose", bypass_transpose},
    {"Slice", bypass_slice},
    {"Pad", bypass_pad},
    {"Concat", drop_empty_parts},
    {"Split", bypass_whole_split},
    {"Sum Mean Min Max", bypass_if_one_input},
    {"Add Sub Mul Div Pow And Or Xor", bypass_neutral_operand},
    {"Where", bypass_decided_where},
    {0},
};
