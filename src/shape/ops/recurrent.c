/* Recurrent layers. */
#include "shape/ops/operand.h"

typedef struct {
    Dim steps, batch, features, directions, hidden;
} Recurrence;

/* Checks the inputs that hold no weights, and sets the outputs. */
static Recurrence recur(Rule *rule, Dim hidden)
{
    bool batch_first = rule_int(rule, "layout", 0);
    Str direction = rule_string(rule, "direction", "forward");
    if (!str_is_one_of(direction, "forward reverse bidirectional"))
        RULE_BAD_ATTRIBUTE(rule, "direction must be forward, reverse or bidirectional");
    if (rule_attribute(rule, "hidden_size"))
        hidden = dim_of(attribute_positive(rule, "hidden_size", 0));
    Shape input = operand_expect(rule, 0, shape_unknown(3));
    Recurrence r = {input.dims[batch_first], input.dims[!batch_first], input.dims[2],
                    dim_of(str_is(direction, "bidirectional") ? 2 : 1), hidden};
    Shape state =
        batch_first ? SHAPE(r.batch, r.directions, hidden) : SHAPE(r.directions, r.batch, hidden);
    operand_expect(rule, 4, SHAPE(r.batch));
    operand_expect(rule, 5, state);
    operand_expect(rule, 6, state);
    output_shape(rule, 0,
                 batch_first ? SHAPE(r.batch, r.steps, r.directions, hidden)
                             : SHAPE(r.steps, r.directions, r.batch, hidden));
    rule_set_shape(rule, 1, &state);
    rule_set_shape(rule, 2, &state);
    return r;
}

static void recur_with_gates(Rule *rule, int64_t gates)
{
    Recurrence r = recur(rule, rule_dim(rule, 2, 2));
    Dim rows = size_times(r.hidden, gates);
    operand_expect(rule, 1, SHAPE(r.directions, rows, r.features));
    operand_expect(rule, 2, SHAPE(r.directions, rows, r.hidden));
    operand_expect(rule, 3, SHAPE(r.directions, size_times(rows, 2)));
    operand_expect(rule, 7, SHAPE(r.directions, size_times(r.hidden, 3)));
}

static void infer_rnn(Rule *rule)
{
    recur_with_gates(rule, 1);
}

static void infer_gru(Rule *rule)
{
    recur_with_gates(rule, 3);
}

static void infer_lstm(Rule *rule)
{
    recur_with_gates(rule, 4);
}

/* Its weights are transposed. */
static void infer_quantized_lstm(Rule *rule)
{
    recur(rule, rule_dim(rule, 2, 1));
}

static const OpRule rules[] = {
    {"RNN", infer_rnn},
    {"GRU", infer_gru},
    {"LSTM", infer_lstm},
    {"ms.DynamicQuantizeLSTM", infer_quantized_lstm},
};

const OpFamily ops_recurrent = OP_FAMILY(rules);
