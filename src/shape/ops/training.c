/* Losses and optimizers. */
#include "shape/ops/operand.h"

static void infer_loss(Rule *rule)
{
    const Fact *scores = rule_input(rule, 0);
    Str reduction = rule_string(rule, "reduction", "mean");
    Shape labels = shape_unranked();
    if (!str_is_one_of(reduction, "none sum mean"))
        RULE_BAD_ATTRIBUTE(rule, "reduction must be none, sum or mean");
    if (rule_rank_in(rule, 0, 2, FACT_MAX_RANK)) {
        labels = SHAPE(scores->dims[0]);
        shape_push_axes(&labels, scores, 2, scores->rank);
    }
    labels = operand_expect(rule, 1, labels);
    operand_expect(rule, 2, SHAPE(fact_dim(scores, 1)));
    output_shape(rule, 0, str_is(reduction, "none") ? labels : shape_scalar());
    rule_set_shape_like(rule, 1, 0);
}

/* After the rate and the step come the tensors, their gradients, and each kind of state. The
 * outputs are the same without the gradients. */
static void infer_optimizer(Rule *rule)
{
    if (rule->input_count <= rule->output_count + 2) {
        RULE_MISMATCH(rule, "%zu inputs are too few for %zu outputs", rule->input_count,
                      rule->output_count);
        return;
    }
    size_t tensors = rule->input_count - rule->output_count - 2;
    for (size_t i = 0; i < rule->output_count; i++) {
        size_t input = 2 + i + (i < tensors ? 0 : tensors);
        rule_set_elem(rule, i, rule_input(rule, input)->elem);
        rule_set_shape_like(rule, i, input);
    }
}

/* The first inputs are those that it differentiates by. */
static void infer_gradient(Rule *rule)
{
    for (size_t i = 0; i < rule->output_count; i++) {
        rule_set_elem(rule, i, rule_input(rule, i)->elem);
        rule_set_shape_like(rule, i, i);
    }
}

static const OpRule rules[] = {
    {"NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", infer_loss},
    {"training.Adagrad training.Adam training.Momentum", infer_optimizer},
    {"training.Gradient", infer_gradient},
};

const OpFamily ops_training = OP_FAMILY(rules);
