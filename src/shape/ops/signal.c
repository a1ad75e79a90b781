/* Fourier transforms and their windows. The last axis holds one real or one complex number. */
#include "shape/ops/operand.h"

static Dim one_side(Dim length)
{
    return dim_add(dim_floor_div(length, dim_of(2)), dim_of(1));
}

static void check_components(Rule *rule)
{
    Dim components = rule_dim(rule, 0, -1);
    if (dim_is_constant(components) && components.offset != 1 && components.offset != 2)
        RULE_MISMATCH(rule, "the last size must be 1 for real numbers or 2 for complex ones");
}

static void infer_dft(Rule *rule)
{
    if (!rule_rank_in(rule, 0, 2, FACT_MAX_RANK))
        return;
    check_components(rule);
    bool onesided = rule_int(rule, "onesided", 0),
         to_real = onesided && rule_int(rule, "inverse", 0);
    if (onesided)
        rule_same(rule, rule_dim(rule, 0, -1), dim_of(to_real ? 2 : 1),
                  "the last size and what a one-sided transform takes");
    operand_expect(rule, 2, shape_scalar());
    int64_t given = rule->opset >= 20 ? -2 : rule_int(rule, "axis", 1);
    Shape shape = operand_shape(rule, 0);
    if (rule_has_input(rule, 2) && !dim_get(rule_input_scalar(rule, 2).dim, &given)) {
        for (int axis = 0; axis < shape.rank - 1 && (onesided || rule_has_input(rule, 1)); axis++)
            shape.dims[axis] = rule_data_dim(rule);
    } else {
        int axis = rule_axis(rule, given, shape.rank);
        if (axis == shape.rank - 1)
            RULE_BAD_ATTRIBUTE(rule, "the last axis holds the components, and is no signal");
        Dim length =
            to_real ? size_times(dim_sub(shape.dims[axis], dim_of(1)), 2) : shape.dims[axis];
        if (rule_has_input(rule, 1))
            length = operand_size(rule, 1);
        shape.dims[axis] = onesided && !to_real ? one_side(length) : length;
    }
    shape.dims[shape.rank - 1] = dim_of(to_real ? 1 : 2);
    rule_set_shape(rule, 0, &shape);
}

static void infer_stft(Rule *rule)
{
    /* PyTorch leaves out the last axis of a real signal. */
    if (rule_rank_in(rule, 0, 2, 3) && rule_input(rule, 0)->rank == 3)
        check_components(rule);
    Dim step = operand_size(rule, 1), samples = rule_dim(rule, 0, 1);
    Dim frame = rule_has_input(rule, 3) ? operand_size(rule, 3) : ANY;
    frame = operand_expect(rule, 2, SHAPE(frame)).dims[0];
    if (!rule_has_input(rule, 2) && !rule_has_input(rule, 3))
        frame = samples;
    if (dim_at_most(step, dim_of(0)) == TRUTH_YES)
        RULE_MISMATCH(rule, "frame_step must be at least 1");
    rule_require(rule, REQUIRE_AT_MOST, frame, samples, "the lengths of a frame and the signal");
    Dim frames = dim_add(dim_floor_div(dim_sub(samples, frame), step), dim_of(1));
    Dim bins = rule_int(rule, "onesided", 1) ? one_side(frame) : frame;
    output_shape(rule, 0, SHAPE(rule_dim(rule, 0, 0), frames, bins, dim_of(2)));
}

static void infer_window(Rule *rule)
{
    operand_expect(rule, 0, shape_scalar());
    rule_set_elem(rule, 0, attribute_elem(rule, "output_datatype", ELEM_FLOAT));
    output_shape(rule, 0, SHAPE(operand_size(rule, 0)));
}

static void infer_mel_weight_matrix(Rule *rule)
{
    operand_expect(rule, 0, shape_scalar());
    operand_expect(rule, 1, shape_scalar());
    operands_expect_single(rule, INTS(2, 3, 4));
    Dim mel_bins = operand_size(rule, 0), length = operand_size(rule, 1);
    rule_set_elem(rule, 0, attribute_elem(rule, "output_datatype", ELEM_FLOAT));
    output_shape(rule, 0, SHAPE(one_side(length), mel_bins));
}

static const OpRule rules[] = {
    {"DFT", infer_dft},
    {"STFT", infer_stft},
    {"BlackmanWindow HammingWindow HannWindow", infer_window},
    {"MelWeightMatrix", infer_mel_weight_matrix},
};

const OpFamily ops_signal = OP_FAMILY(rules);
