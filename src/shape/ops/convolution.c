/* Convolutions, forward and transposed. */
#include "shape/ops/window.h"

typedef struct {
    Shape input, weights; /* Both ranked, with the channels second. */
    Window window;
    Dim groups;
} Convolution;

static bool read_convolution(Rule *rule, Shape input, Shape weights, Convolution *convolution)
{
    Shape stated = attribute_shape(rule, "kernel_shape");
    int rank = input.rank != RANK_UNKNOWN ? input.rank : weights.rank;
    if (rank == RANK_UNKNOWN && stated.rank > 0)
        rank = shape_unknown(stated.rank + 2).rank;
    if (rank == RANK_UNKNOWN)
        return false;
    if (rank < 3)
        RULE_MISMATCH(rule, "the input and the weights need at least 3 axes, but have %d", rank);
    else if (weights.rank != RANK_UNKNOWN && weights.rank != rank)
        RULE_MISMATCH(rule, "the input has %d axes, but the weights have %d", rank, weights.rank);
    else if (stated.rank > 0 && stated.rank != rank - 2)
        RULE_BAD_ATTRIBUTE(rule, "kernel_shape has %d numbers, but needs %d", stated.rank,
                           rank - 2);
    if (rule->failed)
        return false;
    convolution->input = input.rank == rank ? input : shape_unknown(rank);
    convolution->weights = weights.rank == rank ? weights : shape_unknown(rank);
    convolution->groups = dim_of(attribute_positive(rule, "group", 1));
    Shape kernel = shape_from(convolution->weights.dims + 2, (size_t)rank - 2);
    for (int axis = 0; axis < stated.rank; axis++)
        kernel.dims[axis] = rule_same(rule, stated.dims[axis], kernel.dims[axis],
                                      "kernel_shape and the weights' sizes");
    return window_read(rule, &kernel, &convolution->window);
}

static Shape convolve(Rule *rule, Shape input, Shape weights, size_t bias)
{
    Convolution convolution;
    if (!read_convolution(rule, input, weights, &convolution))
        return shape_unranked();
    Shape shape = convolution.input;
    rule_same(rule, shape.dims[1], dim_mul(convolution.weights.dims[1], convolution.groups),
              "the input's channels and those that the weights take");
    shape.dims[1] = operand_expect(rule, bias, SHAPE(convolution.weights.dims[0])).dims[0];
    size_divide(rule, shape.dims[1], convolution.groups, "the output's channels");
    for (int axis = 2; axis < shape.rank; axis++) {
        Dim count = window_count(&convolution.window, axis - 2, shape.dims[axis], false);
        if (!convolution.window.same && dim_at_most(count, dim_of(0)) == TRUTH_YES)
            RULE_MISMATCH(rule, "axis %d has size %s, which is too small for the kernel", axis,
                          RULE_DIM(rule, shape.dims[axis]));
        shape.dims[axis] = count;
    }
    return shape;
}

static void infer_conv(Rule *rule)
{
    output_shape(rule, 0, convolve(rule, operand_shape(rule, 0), operand_shape(rule, 1), 2));
}

static void infer_conv_integer(Rule *rule)
{
    operand_expect_single(rule, 2);
    Shape input = operand_shape(rule, 0);
    output_shape(rule, 0, convolve(rule, input, operand_shape(rule, 1), rule->input_count));
}

static void infer_quantized_conv(Rule *rule)
{
    operands_expect_single(rule, INTS(1, 2, 6, 7));
    bool last = rule_int(rule, "channels_last", 0);
    Shape input = operand_shape(rule, 0);
    Shape shape =
        convolve(rule, last ? shape_channels_first(input) : input, operand_shape(rule, 3), 8);
    output_shape(rule, 0, last ? shape_channels_last(shape) : shape);
}

static void infer_nhwc_conv(Rule *rule)
{
    Shape shape = convolve(rule, shape_channels_first(operand_shape(rule, 0)),
                           shape_channels_first(operand_shape(rule, 1)), 2);
    output_shape(rule, 0, shape_channels_last(shape));
}

static void infer_deform_conv(Rule *rule)
{
    Shape shape = convolve(rule, operand_shape(rule, 0), operand_shape(rule, 1), 3);
    Shape offsets = shape;
    Shape weights = operand_shape(rule, 1);
    Dim taps = size_times(shape_product(&weights, 2, weights.rank),
                          attribute_positive(rule, "offset_group", 1));
    offsets.dims[1] = taps;
    operand_expect(rule, 4, offsets);
    offsets.dims[1] = size_times(taps, shape.rank - 2);
    operand_expect(rule, 2, offsets);
    rule_set_shape(rule, 0, &shape);
}

static Dim transposed_size(const Window *window, int axis, Dim size, Dim extra)
{
    Dim covered = dim_add(window_cover(window, axis, size), extra);
    Dim scaled = dim_mul(size, window->axes[axis].stride);
    if (!window->same)
        return covered;
    /* Where the kernel is too short to reach that size, implementations disagree. */
    Dim reach = dim_add(window->axes[axis].extent, extra);
    return dim_at_most(window->axes[axis].stride, reach) == TRUTH_YES ? scaled : dim_unknown();
}

static void infer_conv_transpose(Rule *rule)
{
    Convolution convolution;
    if (!read_convolution(rule, operand_shape(rule, 0), operand_shape(rule, 1), &convolution))
        return;
    Shape shape = convolution.input;
    rule_same(rule, shape.dims[1], convolution.weights.dims[0],
              "the input's channels and those that the weights take");
    size_divide(rule, shape.dims[1], convolution.groups, "the input's channels");
    shape.dims[1] = dim_mul(convolution.weights.dims[1], convolution.groups);
    operand_expect(rule, 2, SHAPE(shape.dims[1]));

    size_t spatial = (size_t)shape.rank - 2;
    IntList stated = rule_ints(rule, "output_shape"), extra = rule_ints(rule, "output_padding");
    if (stated.count && stated.count != spatial && stated.count != spatial + 2)
        RULE_BAD_ATTRIBUTE(rule, "output_shape has %zu numbers, but needs %zu", stated.count,
                           spatial);
    if (extra.count && extra.count != spatial)
        RULE_BAD_ATTRIBUTE(rule, "output_padding has %zu numbers, but needs %zu", extra.count,
                           spatial);
    for (size_t i = 0; i < spatial && !rule->failed; i++) {
        Dim *size = &shape.dims[i + 2];
        if (extra.count && extra.items[i] < 0)
            RULE_BAD_ATTRIBUTE(rule, "output_padding must not be negative");
        *size = stated.count ? dim_of(stated.items[stated.count - spatial + i])
                             : transposed_size(&convolution.window, (int)i, *size,
                                               dim_of(extra.count ? extra.items[i] : 0));
    }
    rule_set_shape(rule, 0, &shape);
}

static void infer_col2im(Rule *rule)
{
    Shape input = operand_expect(rule, 0, shape_unknown(3));
    Shape image = operand_sizes(rule, 1), block = operand_sizes(rule, 2);
    Window window;
    operand_expect(rule, 2, operand_shape(rule, 1));
    if (image.rank != block.rank || !window_read(rule, &block, &window))
        return;
    Dim area = shape_product(&block, 0, block.rank), places = dim_of(1);
    Shape shape = SHAPE(input.dims[0], size_divide(rule, input.dims[1], area, "the second size"));
    for (int axis = 0; axis < image.rank; axis++) {
        places = dim_mul(places, window_count(&window, axis, image.dims[axis], false));
        shape_push(&shape, image.dims[axis]);
    }
    rule_same(rule, input.dims[2], places, "the number of blocks and their places in the image");
    rule_set_shape(rule, 0, &shape);
}

static void infer_causal_conv(Rule *rule)
{
    Shape input = operand_expect(rule, 0, shape_unknown(3));
    Shape weights = operand_expect(rule, 1, SHAPE(input.dims[1], dim_of(1), ANY));
    Dim history =
        size_times(dim_sub(weights.dims[2], dim_of(1)), attribute_positive(rule, "dilation", 1));
    operand_expect(rule, 2, SHAPE(weights.dims[0]));
    rule_set_shape(rule, 0, &input);
    output_shape(rule, 1, operand_expect(rule, 3, SHAPE(input.dims[0], weights.dims[0], history)));
}

static const OpRule rules[] = {
    {"Conv ms.FusedConv", infer_conv},
    {"ConvInteger", infer_conv_integer},
    {"QLinearConv ms.QLinearConv", infer_quantized_conv},
    {"ms.NhwcConv ms.NhwcFusedConv", infer_nhwc_conv},
    {"DeformConv", infer_deform_conv},
    {"ConvTranspose", infer_conv_transpose},
    {"Col2Im", infer_col2im},
    {"CausalConvWithState", infer_causal_conv},
};

const OpFamily ops_convolution = OP_FAMILY(rules);
