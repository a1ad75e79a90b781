/* Checks and readings of inputs and attributes that many shape rules share. */
#include "shape/ops/operand.h"

#include <inttypes.h>

void infer_like_input(Rule *rule)
{
    rule_set_shape_like(rule, 0, 0);
}

void infer_broadcast(Rule *rule)
{
    Shape shape = operand_shape(rule, 0);
    for (size_t i = 1; i < rule->input_count; i++) {
        Shape other = operand_shape(rule, i);
        rule_broadcast(rule, &shape, &other);
    }
    rule_set_shape(rule, 0, &shape);
}

void output_shape(Rule *rule, size_t output, Shape shape)
{
    rule_set_shape(rule, output, &shape);
}

Shape shape_scalar(void)
{
    return shape_unknown(0);
}

Shape operand_shape(const Rule *rule, size_t input)
{
    return shape_of(rule_input(rule, input));
}

Shape operand_expect(Rule *rule, size_t input, Shape expected)
{
    if (expected.rank == RANK_UNKNOWN)
        return operand_shape(rule, input);
    if (!rule_rank_in(rule, input, expected.rank, expected.rank))
        return expected;
    for (int axis = 0; axis < expected.rank; axis++) {
        Dim actual = rule_dim(rule, input, axis), *wanted = &expected.dims[axis];
        if (dim_is_unknown(*wanted) || dim_identical(actual, *wanted))
            *wanted = actual;
        else if (dim_equal(actual, *wanted) == TRUTH_NO)
            RULE_MISMATCH(rule, "axis %d of input %zu has size %s, but must have size %s", axis,
                          input, RULE_DIM(rule, actual), RULE_DIM(rule, *wanted));
        else
            *wanted = rule_same(rule, *wanted, actual, "the sizes");
    }
    return expected;
}

void operand_expect_single(Rule *rule, size_t input)
{
    const Fact *fact = rule_input(rule, input);
    if (dim_equal(fact_size(fact), dim_of(1)) == TRUTH_NO)
        RULE_MISMATCH(rule, "input %zu must be a single number, but is %s", input,
                      fact_text(rule->arena, fact).data);
}

void operands_expect_single(Rule *rule, IntList inputs)
{
    for (size_t i = 0; i < inputs.count; i++)
        operand_expect_single(rule, (size_t)inputs.items[i]);
}

void operand_expect_within(Rule *rule, size_t input, const Shape *shape)
{
    if (shape->rank == RANK_UNKNOWN || !rule_rank_in(rule, input, 0, shape->rank))
        return;
    for (int back = 1; back <= rule_input(rule, input)->rank; back++) {
        Dim own = rule_dim(rule, input, -back), whole = shape->dims[shape->rank - back];
        if (dim_equal(own, dim_of(1)) == TRUTH_NO && dim_equal(own, whole) == TRUTH_NO)
            RULE_MISMATCH(rule, "input %zu has size %s, which does not broadcast to %s", input,
                          RULE_DIM(rule, own), RULE_DIM(rule, whole));
        else
            rule_broadcast_dim(rule, whole, own);
    }
}

Shape operands_broadcast(Rule *rule, IntList inputs)
{
    Shape shape = shape_scalar();
    for (size_t i = 0; i < inputs.count; i++) {
        Shape other = operand_shape(rule, (size_t)inputs.items[i]);
        rule_broadcast(rule, &shape, &other);
    }
    return shape;
}

Dim size_or_data(Rule *rule, Dim size)
{
    return dim_is_unknown(size) && !dim_is_overflow(size) ? rule_data_dim(rule) : size;
}

Dim operand_size(Rule *rule, size_t input)
{
    operand_expect_single(rule, input);
    return size_or_data(rule, element_trunc(rule_input_scalar(rule, input)));
}

Shape operand_sizes(Rule *rule, size_t input)
{
    DimList sizes = {0};
    rule_rank_in(rule, input, 1, 1);
    if (!rule_input_dims(rule, input, &sizes))
        return shape_unranked();
    Shape shape = shape_from(sizes.items, sizes.count);
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = size_or_data(rule, shape.dims[axis]);
    return shape;
}

bool operand_list(Rule *rule, size_t input, const char *name, DimList *values)
{
    *values = (DimList){0};
    if (rule_has_input(rule, input))
        return rule_input_dims(rule, input, values);
    IntList ints = rule_ints(rule, name);
    for (size_t i = 0; i < ints.count; i++) {
        if (PUSH(rule->arena, values, dim_of(ints.items[i])) != STATUS_OK)
            return false;
    }
    return true;
}

bool axes_resolve(Rule *rule, DimList list, int rank, bool may_repeat, Axes *axes)
{
    *axes = (Axes){0};
    for (size_t i = 0; i < list.count; i++) {
        if (!dim_is_constant(list.items[i]))
            return false;
        int axis = rule_axis(rule, list.items[i].offset, rank);
        if (axes_have(axes, axis) && !may_repeat)
            RULE_BAD_ATTRIBUTE(rule, "axis %d is named twice", axis);
        if (rule->failed)
            return false;
        if (!axes_have(axes, axis))
            axes->items[axes->count++] = axis;
        axes->mask |= (uint64_t)1 << axis;
    }
    return true;
}

Axes axes_leading(size_t count)
{
    Axes axes = {0};
    for (; axes.count < count && axes.count < FACT_MAX_RANK; axes.count++) {
        axes.items[axes.count] = (int)axes.count;
        axes.mask |= (uint64_t)1 << axes.count;
    }
    return axes;
}

bool axes_have(const Axes *axes, int axis)
{
    return (axes->mask >> axis) & 1;
}

bool attribute_axis(Rule *rule, int64_t fallback, int *axis)
{
    if (!rule_rank_in(rule, 0, 1, FACT_MAX_RANK))
        return false;
    *axis = rule_axis(rule, rule_int(rule, "axis", fallback), rule_input(rule, 0)->rank);
    return !rule->failed;
}

int64_t attribute_positive(Rule *rule, const char *name, int64_t fallback)
{
    int64_t value = rule_int(rule, name, fallback);
    if (value >= 1)
        return value;
    if (rule_attribute(rule, name))
        RULE_BAD_ATTRIBUTE(rule, "%s is %" PRId64 ", but must be at least 1", name, value);
    else
        RULE_BAD_ATTRIBUTE(rule, "the attribute %s is needed", name);
    return 1;
}

bool attribute_flag(Rule *rule, const char *name)
{
    int64_t value = rule_int(rule, name, 0);
    if (value != 0 && value != 1)
        RULE_BAD_ATTRIBUTE(rule, "%s is %" PRId64 ", but must be 0 or 1", name, value);
    return value == 1;
}

ElemType attribute_elem(Rule *rule, const char *name, ElemType fallback)
{
    int64_t number = rule_int(rule, name, 0);
    if (number > 0 && number < ELEM_COUNT)
        return (ElemType)number;
    if (number == 0)
        return fallback;
    RULE_BAD_ATTRIBUTE(rule, "%s is %" PRId64 ", which is no element type", name, number);
    return ELEM_UNDEFINED;
}

size_t attribute_length(Rule *rule, const char *name)
{
    const Attribute *attribute = rule_attribute(rule, name);
    return attribute ? attribute->count : 0;
}

Shape attribute_shape(Rule *rule, const char *name)
{
    IntList sizes = rule_ints(rule, name);
    Shape shape = rule_attribute(rule, name) ? shape_scalar() : shape_unranked();
    for (size_t i = 0; i < sizes.count; i++)
        shape_push(&shape, dim_of(sizes.items[i]));
    return shape;
}

Dim size_divide(Rule *rule, Dim size, Dim divisor, const char *what)
{
    if (dim_is(divisor, 0) || dim_equal(dim_mod(size, divisor), dim_of(0)) == TRUTH_NO)
        RULE_MISMATCH(rule, "%s (%s) must be a multiple of %s", what, RULE_DIM(rule, size),
                      RULE_DIM(rule, divisor));
    return rule->failed ? dim_unknown() : dim_exact_div(size, divisor);
}

Dim size_times(Dim size, int64_t factor)
{
    return dim_mul(size, dim_of(factor));
}

Dim one_if_positive(Dim dim)
{
    Truth positive = dim_less(dim_of(0), dim);
    if (positive != TRUTH_UNKNOWN)
        return dim_of(positive == TRUTH_YES);
    return dim_min(dim_max(dim, dim_of(0)), dim_of(1));
}
