/* Pooling, over windows, whole images and regions of interest. */
#include "shape/ops/window.h"

/* Gives the input's shape at the kernel's rank. */
static bool read_pool(Rule *rule, Shape *input, Window *window)
{
    Shape kernel = attribute_shape(rule, "kernel_shape");
    if (!window_read(rule, &kernel, window))
        return false;
    if (input->rank == RANK_UNKNOWN)
        *input = shape_unknown(kernel.rank + 2);
    else if (input->rank != kernel.rank + 2 || !kernel.rank)
        RULE_BAD_ATTRIBUTE(rule, "kernel_shape has %d numbers, but the input has %d spatial axes",
                           kernel.rank, input->rank - 2);
    return !rule->failed;
}

/* Unknown where ONNX Runtime departs from the standard: it pads to the same size as if there were
 * no dilation, and where no window fits it rounds toward zero instead of down. */
static Dim pooled_size(const Window *window, int axis, Dim size, bool ceil_mode)
{
    if (window->same && window->axes[axis].has_gaps)
        return dim_unknown();
    Dim count = window_count(window, axis, size, ceil_mode);
    return dim_is(count, 0) && !dim_is(size, 0) ? dim_unknown() : count;
}

static Shape pool(Rule *rule, Shape shape)
{
    Window window;
    if (!read_pool(rule, &shape, &window))
        return shape_unranked();
    bool ceil_mode = rule_int(rule, "ceil_mode", 0) == 1;
    for (int axis = 2; axis < shape.rank; axis++)
        shape.dims[axis] = pooled_size(&window, axis - 2, shape.dims[axis], ceil_mode);
    return shape;
}

static void infer_pool(Rule *rule)
{
    Shape shape = pool(rule, operand_shape(rule, 0));
    rule_set_shape(rule, 0, &shape);
    rule_set_shape(rule, 1, &shape);
}

static void infer_nhwc_pool(Rule *rule)
{
    Shape shape = pool(rule, shape_channels_first(operand_shape(rule, 0)));
    output_shape(rule, 0, shape_channels_last(shape));
}

static void infer_quantized_pool(Rule *rule)
{
    if (rule_int(rule, "channels_last", 0))
        infer_nhwc_pool(rule);
    else
        infer_pool(rule);
}

static void infer_global_pool(Rule *rule)
{
    if (!rule_rank_in(rule, 0, 3, FACT_MAX_RANK))
        return;
    Shape shape = operand_shape(rule, 0);
    int channels = rule_int(rule, "channels_last", 0) ? shape.rank - 1 : 1;
    for (int axis = 1; axis < shape.rank; axis++) {
        if (axis != channels)
            shape.dims[axis] = dim_of(1);
    }
    rule_set_shape(rule, 0, &shape);
}

static void infer_max_unpool(Rule *rule)
{
    Shape shape = operand_expect(rule, 1, operand_shape(rule, 0));
    Window window;
    if (!read_pool(rule, &shape, &window))
        return;
    for (int axis = 2; axis < shape.rank; axis++)
        shape.dims[axis] = window_cover(&window, axis - 2, shape.dims[axis]);
    if (rule_has_input(rule, 2)) {
        operand_expect(rule, 2, SHAPE(dim_of(shape.rank)));
        Shape stated = operand_sizes(rule, 2);
        for (int axis = 0; stated.rank == shape.rank && axis < 2; axis++)
            rule_same(rule, stated.dims[axis], shape.dims[axis], "output_shape and the input");
        shape = stated;
    }
    rule_set_shape(rule, 0, &shape);
}

static void infer_max_roi_pool(Rule *rule)
{
    Shape image = operand_expect(rule, 0, shape_unknown(4));
    Shape regions = operand_expect(rule, 1, SHAPE(ANY, dim_of(5)));
    Shape pooled = attribute_shape(rule, "pooled_shape");
    if (pooled.rank == 2)
        output_shape(rule, 0,
                     SHAPE(regions.dims[0], image.dims[1], pooled.dims[0], pooled.dims[1]));
    else
        RULE_BAD_ATTRIBUTE(rule, "pooled_shape needs a height and a width");
}

static void set_regions(Rule *rule, Dim height, Dim width)
{
    Shape image = operand_expect(rule, 0, shape_unknown(4));
    Shape regions = operand_expect(rule, 1, SHAPE(ANY, dim_of(4)));
    regions = operand_expect(rule, 2, SHAPE(regions.dims[0]));
    output_shape(rule, 0, SHAPE(regions.dims[0], image.dims[1], height, width));
}

static void infer_roi_align(Rule *rule)
{
    Dim height = dim_of(attribute_positive(rule, "output_height", 1));
    set_regions(rule, height, dim_of(attribute_positive(rule, "output_width", 1)));
}

static void infer_crop_and_resize(Rule *rule)
{
    operand_expect(rule, 3, SHAPE(dim_of(2)));
    Shape crop = operand_sizes(rule, 3);
    set_regions(rule, crop.rank == 2 ? crop.dims[0] : ANY, crop.rank == 2 ? crop.dims[1] : ANY);
}

static const OpRule rules[] = {
    {"MaxPool AveragePool LpPool ms.MaxpoolWithMask", infer_pool},
    {"GlobalAveragePool GlobalMaxPool GlobalLpPool ms.QLinearGlobalAveragePool", infer_global_pool},
    {"ms.NhwcMaxPool", infer_nhwc_pool},
    {"ms.QLinearAveragePool", infer_quantized_pool},
    {"MaxUnpool", infer_max_unpool},
    {"MaxRoiPool", infer_max_roi_pool},
    {"RoiAlign", infer_roi_align},
    {"ms.CropAndResize", infer_crop_and_resize},
};

const OpFamily ops_pool = OP_FAMILY(rules);
