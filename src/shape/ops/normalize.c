/* Normalizations, and the Softmax family. */
#include "shape/ops/operand.h"

#include "graph/query.h"

#include <math.h>

static void check_axis(Rule *rule, int64_t fallback)
{
    int axis = 0;
    attribute_axis(rule, fallback, &axis);
    infer_like_input(rule);
}

static void infer_softmax(Rule *rule)
{
    /* The checker lets the default of 1 pass for a vector before opset 11. */
    if (rule->opset >= 11)
        check_axis(rule, rule->opset >= 13 ? -1 : 1);
    else
        infer_like_input(rule);
}

static void infer_along_last_axis(Rule *rule)
{
    check_axis(rule, -1);
}

static void infer_lp_normalization(Rule *rule)
{
    int64_t order = rule_int(rule, "p", 2);
    if (order != 1 && order != 2)
        RULE_BAD_ATTRIBUTE(rule, "p must be 1 or 2");
    check_axis(rule, -1);
}

static void infer_batch_normalization(Rule *rule)
{
    bool training = attribute_flag(rule, "training_mode");
    if (rule->opset >= 14 && rule->output_count != (training ? 3 : 1))
        RULE_BAD_ATTRIBUTE(rule, "with training_mode %d there must be %d outputs, not %zu",
                           training, training ? 3 : 1, rule->output_count);
    infer_like_input(rule);
    rule_rank_in(rule, 0, 1, FACT_MAX_RANK);
    Shape statistics = SHAPE(rule_input(rule, 0)->rank == 1 ? dim_of(1) : rule_dim(rule, 0, 1));
    if (!rule_int(rule, "spatial", 1))
        statistics = operand_shape(rule, 1);
    for (size_t i = 1; i <= 4; i++)
        statistics = operand_expect(rule, i, statistics);
    for (size_t i = 1; i <= 4; i++)
        rule_set_shape(rule, i, &statistics);
}

static size_t channel_position(const Array *input, size_t channel, size_t index)
{
    size_t inner = array_span(input, 2, input->rank);
    return (index / inner * (size_t)input->dims[1] + channel) * inner + index % inner;
}

/* The mean of a channel's distances from `centre`, each to the first or second power. */
static double channel_moment(const Array *input, size_t channel, double centre, int power)
{
    size_t count = input->count / (size_t)input->dims[1];
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += pow(array_get(input, channel_position(input, channel, i)).real - centre, power);
    return sum / (double)count;
}

/* Weight standardisation is exported as this operator on the weights, in training mode. Versions
 * disagree on that mode's further outputs, so they must be unread. */
static bool evaluate_batch_normalization(Eval *eval)
{
    const Array *input = eval_input(eval, 0);
    bool training = eval->output_count > 1;
    for (size_t i = 1; i < eval->output_count; i++) {
        if (node_output(eval->node, i) && node_output(eval->node, i)->first_use)
            return false;
    }
    if (eval->opset < 9 || !input->real || input->rank < 2)
        return false;
    for (size_t channel = 0; channel < (size_t)input->dims[1]; channel++) {
        double mean = training ? channel_moment(input, channel, 0, 1)
                               : array_get(eval_input(eval, 3), channel).real;
        double variance = training ? channel_moment(input, channel, mean, 2)
                                   : array_get(eval_input(eval, 4), channel).real;
        double factor = array_get(eval_input(eval, 1), channel).real /
                        sqrt(variance + eval_float(eval, "epsilon", 1e-5F));
        double shift = array_get(eval_input(eval, 2), channel).real;
        for (size_t i = 0; i < input->count / (size_t)input->dims[1]; i++) {
            size_t at = channel_position(input, channel, i);
            array_set(eval->outputs, at,
                      element_real((array_get(input, at).real - mean) * factor + shift));
        }
    }
    return true;
}

static void infer_instance_normalization(Rule *rule)
{
    rule_rank_in(rule, 0, 3, FACT_MAX_RANK);
    operand_expect(rule, 2, operand_expect(rule, 1, SHAPE(rule_dim(rule, 0, 1))));
    infer_like_input(rule);
}

static void infer_group_normalization(Rule *rule)
{
    Dim channels = rule_dim(rule, 0, 1), groups = dim_of(attribute_positive(rule, "num_groups", 0));
    rule_rank_in(rule, 0, 2, FACT_MAX_RANK);
    size_divide(rule, channels, groups, "the channels");
    operand_expect(rule, 2, operand_expect(rule, 1, SHAPE(rule->opset >= 21 ? channels : groups)));
    infer_like_input(rule);
}

static void infer_layer_normalization(Rule *rule)
{
    Shape shape = operand_shape(rule, 0);
    int first = 0;
    infer_like_input(rule);
    for (size_t i = 1; i < rule->output_count; i++)
        rule_set_elem(rule, i, attribute_elem(rule, "stash_type", ELEM_FLOAT));
    if (!attribute_axis(rule, -1, &first))
        return;
    operand_expect_within(rule, 1, &shape);
    operand_expect_within(rule, 2, &shape);
    for (int axis = first; axis < shape.rank; axis++)
        shape.dims[axis] = dim_of(1);
    rule_set_shape(rule, 1, &shape);
    rule_set_shape(rule, 2, &shape);
}

static void infer_skip_layer_normalization(Rule *rule)
{
    Shape shape = operand_shape(rule, 0);
    rule_set_shape(rule, 0, &shape);
    rule_set_shape(rule, 3, &shape);
    if (!rule_rank_in(rule, 0, 2, 3))
        return;
    operand_expect_within(rule, 1, &shape);
    for (size_t i = 2; i < rule->input_count; i++)
        operand_expect(rule, i, SHAPE(shape.dims[shape.rank - 1]));
    shape.dims[shape.rank - 1] = dim_of(1);
    rule_set_shape(rule, 1, &shape);
    rule_set_shape(rule, 2, &shape);
}

static void infer_embed_layer_normalization(Rule *rule)
{
    Shape shape = operand_expect(rule, 1, operand_expect(rule, 0, shape_unknown(2)));
    Dim hidden = operand_expect(rule, 2, shape_unknown(2)).dims[1];
    operand_expect(rule, 3, SHAPE(ANY, hidden));
    operand_expect(rule, 4, SHAPE(ANY, hidden));
    shape_push(&shape, hidden);
    rule_set_shape(rule, 0, &shape);
    output_shape(rule, 1, SHAPE(shape.dims[0]));
    rule_set_shape(rule, 2, &shape);
}

static void infer_fused_group_norm(Rule *rule)
{
    rule_set_shape_like(rule, 0, 0);
    rule_set_shape_like(rule, 1, 0);
}

static void infer_local_response(Rule *rule)
{
    attribute_positive(rule, "size", 0);
    rule_rank_in(rule, 0, 3, FACT_MAX_RANK);
    infer_like_input(rule);
}

static const OpRule rules[] = {
    {"Softmax LogSoftmax Hardmax", infer_softmax},
    {"LayerNormalization RMSNormalization SimplifiedLayerNormalization", infer_layer_normalization},
    {"BatchNormalization", infer_batch_normalization, evaluate_batch_normalization, NULL,
     OP_APPROXIMATE},
    {"InstanceNormalization", infer_instance_normalization},
    {"GroupNormalization", infer_group_normalization},
    {"LpNormalization", infer_lp_normalization},
    {"LogCumSumExp", infer_along_last_axis},
    {"LRN", infer_local_response},
    {"MeanVarianceNormalization", infer_like_input},
    {"ms.SkipLayerNormalization ms.SkipSimplifiedLayerNormalization",
     infer_skip_layer_normalization},
    {"ms.EmbedLayerNormalization ms.QEmbedLayerNormalization", infer_embed_layer_normalization},
    {"ms.GroupNorm ms.SkipGroupNorm", infer_fused_group_norm},
};

const OpFamily ops_normalize = OP_FAMILY(rules);
