/* Operators on sequences and optionals. */
#include "shape/join.h"
#include "shape/ops/operand.h"

static const Fact *any_tensor(Rule *rule, ElemType elem)
{
    return fact_copy(rule->arena, (Fact){TYPE_TENSOR, elem, RANK_UNKNOWN});
}

static Fact sequence_of(const Fact *inner, Dim length)
{
    return (Fact){TYPE_SEQUENCE, .rank = RANK_UNKNOWN, .inner = inner, .length = length};
}

static Fact input_sequence(Rule *rule)
{
    const Fact *input = rule_input(rule, 0);
    return input->kind == TYPE_SEQUENCE
               ? *input
               : sequence_of(any_tensor(rule, ELEM_UNDEFINED), dim_unknown());
}

static void add_item(Rule *rule, FactList *items, const Fact *item)
{
    /* Only a tensor's own elements can be marked as resting on a default. */
    if (item->elements_assumed)
        item = fact_without_elements(rule->arena, item);
    if (PUSH(rule->arena, items, item) != STATUS_OK)
        rule->arena->failed = true;
}

static void set_items(Rule *rule, FactList items, ElemType elem)
{
    static const Fact *const no_items[1];
    Fact sequence = sequence_of(items.count ? items.items[0] : any_tensor(rule, elem),
                                dim_of((int64_t)items.count));
    for (size_t i = 1; i < items.count; i++)
        sequence.inner = fact_join(rule->arena, sequence.inner, items.items[i]);
    sequence.items = items.count ? items.items : no_items;
    sequence.count = items.count;
    rule_set_fact(rule, 0, &sequence);
}

/* The index that a position input means, if it is known. `room` is 1 where the end is allowed. */
static bool find_position(Rule *rule, size_t input, const Fact *sequence, int64_t room,
                          size_t *index)
{
    int64_t length = 0;
    if (!dim_get(sequence->length, &length))
        return false;
    int64_t position = length - 1 + room;
    if (rule_has_input(rule, input) &&
        !dim_get(element_trunc(rule_input_scalar(rule, input)), &position))
        return false;
    if (position < -length || position >= length + room)
        RULE_MISMATCH(rule, "position %lld is outside a sequence of %lld", (long long)position,
                      (long long)length);
    *index = rule->failed ? 0 : (size_t)(position < 0 ? position + length : position);
    return !rule->failed && sequence->items;
}

static void infer_empty(Rule *rule)
{
    set_items(rule, (FactList){0}, attribute_elem(rule, "dtype", ELEM_FLOAT));
}

static void infer_construct(Rule *rule)
{
    FactList items = {0};
    for (size_t i = 0; i < rule->input_count; i++)
        add_item(rule, &items, rule_input(rule, i));
    set_items(rule, items, ELEM_UNDEFINED);
}

static void infer_insert(Rule *rule)
{
    Fact old = input_sequence(rule);
    const Fact *item = fact_without_elements(rule->arena, rule_input(rule, 1));
    size_t index = 0;
    if (!find_position(rule, 2, &old, 1, &index)) {
        Fact single = sequence_of(item, dim_of(1));
        Fact grown = sequence_of(fact_join(rule->arena, &old, &single)->inner,
                                 dim_add(old.length, dim_of(1)));
        rule_set_fact(rule, 0, &grown);
        return;
    }
    FactList items = {0};
    for (size_t i = 0; i <= old.count; i++)
        add_item(rule, &items, i == index ? rule_input(rule, 1) : old.items[i - (i > index)]);
    set_items(rule, items, item->elem);
}

static void infer_erase(Rule *rule)
{
    Fact old = input_sequence(rule);
    size_t index = 0;
    if (!find_position(rule, 1, &old, 0, &index)) {
        Fact shrunk = sequence_of(old.inner, dim_add(old.length, dim_of(-1)));
        rule_set_fact(rule, 0, &shrunk);
        return;
    }
    FactList items = {0};
    for (size_t i = 0; i < old.count; i++)
        if (i != index)
            add_item(rule, &items, old.items[i]);
    set_items(rule, items, old.inner->elem);
}

static void infer_at(Rule *rule)
{
    Fact sequence = input_sequence(rule);
    size_t index = 0;
    rule_set_fact(rule, 0,
                  find_position(rule, 1, &sequence, 0, &index) ? sequence.items[index]
                                                               : sequence.inner);
}

static void set_scalar(Rule *rule, ElemType elem, Dim value)
{
    Element element = element_of(value);
    rule_set_elem(rule, 0, elem);
    rule_set_shape(rule, 0, &(Shape){0});
    rule_set_elements(rule, 0, &element, 1);
}

static void infer_length(Rule *rule)
{
    set_scalar(rule, ELEM_INT64, input_sequence(rule).length);
}

/* A piece of `whole` with another size along one axis, or without that axis. */
static const Fact *piece_of(Rule *rule, const Fact *whole, int axis, const Dim *size)
{
    Shape shape = {0};
    shape_push_axes(&shape, whole, 0, axis);
    if (size)
        shape_push(&shape, *size);
    shape_push_axes(&shape, whole, axis + 1, whole->rank);
    const Dim *dims =
        shape.rank < 0 ? NULL : COPY_ARRAY(rule->arena, shape.dims, (size_t)shape.rank);
    return fact_copy(rule->arena, (Fact){TYPE_TENSOR, whole->elem, dims ? shape.rank : RANK_UNKNOWN,
                                         .dims = dims});
}

static void split_by_sizes(Rule *rule, int axis, DimList sizes)
{
    const Fact *whole = rule_input(rule, 0);
    FactList items = {0};
    Dim total = dim_of(0);
    for (size_t i = 0; i < sizes.count; i++) {
        if (dim_less(sizes.items[i], dim_of(0)) == TRUTH_YES)
            RULE_MISMATCH(rule, "a piece has the negative size %s", RULE_DIM(rule, sizes.items[i]));
        add_item(rule, &items, piece_of(rule, whole, axis, &sizes.items[i]));
        total = dim_add(total, sizes.items[i]);
    }
    rule_same(rule, total, fact_dim(whole, axis), "the sum of the pieces and the axis");
    set_items(rule, items, whole->elem);
}

static void split_evenly(Rule *rule, int axis, Dim size)
{
    const Fact *whole = rule_input(rule, 0);
    Dim total = fact_dim(whole, axis);
    Dim count = dim_ceil_div(total, size);
    if (dim_at_most(size, dim_of(0)) == TRUTH_YES)
        RULE_MISMATCH(rule, "the pieces have the size %s", RULE_DIM(rule, size));
    bool is_short = !rule->failed && dim_is_constant(count) && count.offset <= FACT_MAX_ELEMENTS;
    Dim *sizes = is_short ? NEW_ARRAY(rule->arena, Dim, FACT_MAX_ELEMENTS) : NULL;
    for (int64_t i = 0; sizes && i < count.offset; i++)
        sizes[i] = i + 1 < count.offset ? size : dim_sub(total, dim_mul(size, dim_of(i)));
    Dim each = dim_is(dim_mod(total, size), 0) ? size : dim_unknown();
    Fact sequence = sequence_of(piece_of(rule, whole, axis, &each), count);
    rule_set_fact(rule, 0, &sequence);
    if (sizes && count.offset > 0)
        split_by_sizes(rule, axis, (DimList){sizes, (size_t)count.offset});
}

static void infer_split(Rule *rule)
{
    const Fact *whole = rule_input(rule, 0);
    const Fact *split = rule_input(rule, 1);
    int axis = rule_axis(rule, rule_int(rule, "axis", 0), whole->rank);
    bool has_split = rule_has_input(rule, 1);
    Dim size = has_split ? dim_unknown() : dim_of(1);
    Dim count = has_split ? fact_dim(split, 0) : fact_dim(whole, axis);
    bool keepdims = rule_int(rule, "keepdims", 1);
    Fact sequence =
        sequence_of(piece_of(rule, whole, axis, has_split || keepdims ? &size : NULL), count);
    rule_set_fact(rule, 0, &sequence);
    DimList sizes;
    bool has_sizes = rule_rank_in(rule, 1, 0, 1) && rule_input_dims(rule, 1, &sizes);
    if (has_sizes && split->rank)
        split_by_sizes(rule, axis, sizes);
    else if (has_sizes)
        split_evenly(rule, axis, sizes.items[0]);
    /* With a scalar `split`, ONNX Runtime heeds keepdims and the standard does not. */
    if (has_split && !keepdims && split->rank < 1) {
        sequence = sequence_of(any_tensor(rule, whole->elem), rule_output(rule, 0)->length);
        rule_set_fact(rule, 0, &sequence);
    }
}

/* Along the first axis, the items' elements simply follow one another. */
static void join_elements(Rule *rule, const Fact *sequence)
{
    Element elements[FACT_MAX_ELEMENTS];
    size_t count = 0;
    for (size_t i = 0; i < sequence->count; i++) {
        const Fact *item = sequence->items[i];
        if (!item->elements || count + item->count > FACT_MAX_ELEMENTS)
            return;
        for (size_t k = 0; k < item->count; k++)
            elements[count++] = item->elements[k];
    }
    rule_set_elements(rule, 0, elements, count);
}

static void infer_concat(Rule *rule)
{
    Fact sequence = input_sequence(rule);
    const Fact *item = sequence.inner;
    bool stacks = rule_int(rule, "new_axis", 0);
    rule_set_elem(rule, 0, item->elem);
    if (item->rank < 0)
        return;
    int axis = rule_axis(rule, rule_int(rule, "axis", 0), item->rank + stacks);
    Shape common = shape_of(item);
    Dim total = stacks ? sequence.length : dim_mul(sequence.length, fact_dim(item, axis));
    if (sequence.items && !stacks)
        total = dim_of(0);
    for (size_t i = 0; sequence.items && i < sequence.count; i++) {
        for (int k = 0; k < common.rank; k++) {
            Dim size = fact_dim(sequence.items[i], k);
            if (k == axis && !stacks)
                total = dim_add(total, size);
            else
                common.dims[k] =
                    rule_same(rule, common.dims[k], size, "the other sizes of the items");
        }
    }
    Shape shape = shape_from(common.dims, (size_t)axis);
    shape_push(&shape, total);
    for (int k = axis + !stacks; k < common.rank; k++)
        shape_push(&shape, common.dims[k]);
    rule_set_shape(rule, 0, &shape);
    if (!axis && sequence.items)
        join_elements(rule, &sequence);
}

/* The type of what an empty optional would hold. Its sizes matter to nobody. */
static const Fact *absent_fact(Rule *rule, const Type *type, int depth)
{
    if (!type || depth == FACT_MAX_NESTING)
        return fact_nothing();
    Fact fact = {type->kind, type->elem, RANK_UNKNOWN, .length = dim_unknown()};
    if (type_kind_has_inner(type->kind))
        fact.inner = absent_fact(rule, type->inner, depth + 1);
    return fact_copy(rule->arena, fact);
}

static void infer_optional(Rule *rule)
{
    const Attribute *type = rule_attribute(rule, "type");
    bool is_filled = rule_has_input(rule, 0);
    const Fact *inner =
        is_filled ? fact_without_elements(rule->arena, rule_input(rule, 0))
                  : absent_fact(rule, type && type->type == ATTR_TYPE ? type->types[0] : NULL, 0);
    rule_set_fact(
        rule, 0,
        &(Fact){TYPE_OPTIONAL, .rank = RANK_UNKNOWN, .inner = inner, .length = dim_of(is_filled)});
}

static void infer_has_element(Rule *rule)
{
    const Fact *input = rule_input(rule, 0);
    Dim is_filled = input->kind == TYPE_UNKNOWN ? dim_unknown() : dim_of(1);
    if (input->kind == TYPE_OPTIONAL)
        is_filled = input->length;
    set_scalar(rule, ELEM_BOOL, rule_has_input(rule, 0) ? is_filled : dim_of(0));
}

static void infer_get_element(Rule *rule)
{
    const Fact *input = rule_input(rule, 0);
    rule_set_fact(rule, 0, input->kind == TYPE_OPTIONAL ? input->inner : input);
}

static const OpRule rules[] = {
    {"SequenceEmpty", infer_empty},
    {"SequenceConstruct", infer_construct},
    {"SequenceInsert", infer_insert},
    {"SequenceErase", infer_erase},
    {"SequenceAt", infer_at},
    {"SequenceLength", infer_length},
    {"SplitToSequence", infer_split},
    {"ConcatFromSequence", infer_concat},
    {"Optional", infer_optional},
    {"OptionalHasElement", infer_has_element},
    {"OptionalGetElement", infer_get_element},
};

const OpFamily ops_sequence = OP_FAMILY(rules);
