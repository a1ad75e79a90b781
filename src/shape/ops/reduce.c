/* Operators that sum up or accumulate along axes. */
#include "shape/ops/arithmetic.h"
#include "shape/ops/operand.h"

#include <math.h>

static void set_reduced(Rule *rule, const Axes *axes)
{
    const Fact *input = rule_input(rule, 0);
    bool keep = rule_int(rule, "keepdims", 1) == 1;
    Shape shape = shape_scalar();
    for (int axis = 0; axis < input->rank; axis++) {
        if (!axes_have(axes, axis))
            shape_push(&shape, input->dims[axis]);
        else if (keep)
            shape_push(&shape, dim_of(1));
    }
    rule_set_shape(rule, 0, &shape);
}

/* `input` is where the axes are if they are no attribute. */
static void reduce_axes(Rule *rule, size_t input)
{
    int rank = rule_input(rule, 0)->rank;
    bool keep = rule_int(rule, "keepdims", 1) == 1;
    DimList list;
    Axes axes = axes_leading(FACT_MAX_RANK);
    bool counted = operand_list(rule, input, "axes", &list), all = counted && !list.count;
    if (all && rule_int(rule, "noop_with_empty_axes", 0) == 1)
        infer_like_input(rule);
    else if (all && !keep)
        output_shape(rule, 0, shape_scalar());
    else if (rank != RANK_UNKNOWN && counted &&
             (all || axes_resolve(rule, list, rank, true, &axes)))
        set_reduced(rule, &axes);
    else if (keep || counted)
        output_shape(rule, 0, shape_unknown(keep ? rank : rank - (int64_t)list.count));
}

static void infer_reduce(Rule *rule)
{
    rule_rank_in(rule, 1, 1, 1);
    reduce_axes(rule, 1);
}

static void infer_quantized_reduce(Rule *rule)
{
    reduce_axes(rule, rule->input_count);
}

typedef struct {
    const Binary *combine;
    bool squares, averages, takes_root;
} Reduction;

/* Starts a walk over the result in the order of the input. */
static bool walk_reduced(Eval *eval, Walk *walk)
{
    const Array *input = eval_input(eval, 0);
    IntList axes;
    int64_t kept[FACT_MAX_RANK];
    if (!eval_list(eval, 1, "axes", &axes))
        return false;
    bool all = !axes.count && eval_int(eval, "noop_with_empty_axes", 0) != 1;
    for (int axis = 0; axis < input->rank; axis++)
        kept[axis] = all ? 1 : input->dims[axis];
    for (size_t i = 0; i < axes.count; i++)
        kept[axes.items[i] < 0 ? axes.items[i] + input->rank : axes.items[i]] = 1;
    walk_broadcast(walk, &(Array){.rank = input->rank, .dims = kept}, input);
    return true;
}

static bool evaluate_reduce(Eval *eval)
{
    const Reduction *reduction = eval->kernel;
    const Array *input = eval_input(eval, 0);
    Array *result = eval->outputs;
    Walk walk;
    Element *totals = NEW_ARRAY(eval->arena, Element, result->count);
    bool *started = NEW_ARRAY(eval->arena, bool, result->count);
    if (!totals || !started || !input->count || !walk_reduced(eval, &walk) ||
        (!input->real && (reduction->averages || reduction->takes_root)))
        return false;
    for (size_t i = 0; i < input->count; i++) {
        size_t slot = walk_next(&walk);
        Element next = array_get(input, i);
        /* Whether NaN is the least or the greatest depends on the runtime. */
        if (isnan(next.real))
            return false;
        if (reduction->squares)
            next = binary_apply(&binary_mul, input->real, next, next);
        totals[slot] = started[slot]
                           ? binary_apply(reduction->combine, input->real, totals[slot], next)
                           : next;
        started[slot] = true;
    }
    Element group = element_real((double)input->count / (double)result->count);
    for (size_t i = 0; i < result->count; i++) {
        Element total = reduction->averages ? element_div(totals[i], group) : totals[i];
        if (reduction->takes_root)
            total = total.over ? element_unknown() : element_real(sqrt(total.real));
        array_set(result, i, total);
    }
    return true;
}

static void infer_arg_reduce(Rule *rule)
{
    int axis = 0;
    if (!attribute_axis(rule, 0, &axis))
        return;
    if (dim_is(rule_dim(rule, 0, axis), 0))
        RULE_MISMATCH(rule, "axis %d is empty, so it has no extreme", axis);
    set_reduced(rule, &(Axes){.mask = (uint64_t)1 << axis});
}

static void infer_cumulative(Rule *rule)
{
    int64_t axis = 0;
    attribute_flag(rule, "exclusive");
    attribute_flag(rule, "reverse");
    operand_expect_single(rule, 1);
    if (rule_rank_in(rule, 0, 1, FACT_MAX_RANK) && rule_input(rule, 1)->elements &&
        !rule_input(rule, 1)->elements_assumed && dim_get(rule_input_scalar(rule, 1).dim, &axis))
        rule_axis(rule, axis, rule_input(rule, 0)->rank);
    infer_like_input(rule);
}

static bool evaluate_cumulative_sum(Eval *eval)
{
    const Array *input = eval_input(eval, 0);
    size_t axis = 0;
    if (eval_int(eval, "exclusive", 0) || eval_int(eval, "reverse", 0) ||
        !array_get_position(eval_input(eval, 1), 0, input->rank, &axis))
        return false;
    size_t stride = array_span(input, (int)axis + 1, input->rank);
    for (size_t i = 0; i < input->count; i++) {
        Element sum = array_get(input, i);
        if (i / stride % (size_t)input->dims[axis])
            sum = binary_apply(&binary_add, input->real, array_get(eval->outputs, i - stride), sum);
        array_set(eval->outputs, i, sum);
    }
    return true;
}

static const OpRule rules[] = {
    {"ReduceSum", infer_reduce, evaluate_reduce, &(const Reduction){&binary_add}},
    {"ReduceProd", infer_reduce, evaluate_reduce, &(const Reduction){&binary_mul}},
    {"ReduceMin", infer_reduce, evaluate_reduce, &(const Reduction){&binary_min}},
    {"ReduceMax", infer_reduce, evaluate_reduce, &(const Reduction){&binary_max}},
    {"ReduceMean", infer_reduce, evaluate_reduce, &(const Reduction){&binary_add, .averages = true},
     OP_APPROXIMATE},
    {"ReduceSumSquare", infer_reduce, evaluate_reduce,
     &(const Reduction){&binary_add, .squares = true}, OP_APPROXIMATE},
    {"ReduceL2", infer_reduce, evaluate_reduce,
     &(const Reduction){&binary_add, .squares = true, .takes_root = true}, OP_APPROXIMATE},
    {"ReduceL1 ReduceLogSum ReduceLogSumExp", infer_reduce},
    {"ms.QLinearReduceMean ms.ReduceSumInteger", infer_quantized_reduce},
    {"ArgMax ArgMin", infer_arg_reduce},
    {"CumSum", infer_cumulative, evaluate_cumulative_sum},
    {"CumProd", infer_cumulative},
};

const OpFamily ops_reduce = OP_FAMILY(rules);
