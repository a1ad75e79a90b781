/* Operators that resample images. */
#include "shape/ops/interpolate.h"
#include "shape/ops/operand.h"

#include <math.h>

enum { DIVISOR_LIMIT = 1024, ROUNDED_MULTIPLIER_LIMIT = 16 };

/* Runtimes multiply in float and truncate. A scale that is a rounded fraction acts as that
 * fraction, unless it was rounded down so far that an exact multiple falls short. */
static Dim scale_symbolic(Dim size, double scale)
{
    for (int64_t divisor = 1; divisor <= DIVISOR_LIMIT; divisor++) {
        double product = scale * (double)divisor, multiplier = round(product);
        double error = (product - multiplier) / product;
        if (multiplier > INT32_MAX)
            break;
        if ((error == 0 && ratio_survives_rounding((int64_t)multiplier, divisor)) ||
            (multiplier <= ROUNDED_MULTIPLIER_LIMIT && error >= -0x1p-25 && error <= 0x1p-24))
            return dim_floor_div(size_times(size, (int64_t)multiplier), dim_of(divisor));
    }
    return dim_unknown();
}

static Dim scale_size(Rule *rule, Dim size, Element scale)
{
    double factor = 0;
    if (!element_get_real(scale, &factor))
        return size_or_data(rule, element_floor(element_mul(element_to_float(size), scale)));
    if (!(factor > 0 && factor <= INT32_MAX)) {
        RULE_MISMATCH(rule, "a scale is %g, but must be positive and of a sensible size", factor);
        return dim_unknown();
    }
    if (factor == 1)
        return size;
    if (!dim_is_constant(size))
        return scale_symbolic(size, factor);
    return element_floor(element_real((float)size.offset * (float)factor));
}

static bool read_axes(Rule *rule, int rank, size_t given, const char *what, Axes *axes)
{
    DimList list;
    *axes = axes_leading((size_t)rank);
    if (!operand_list(rule, rule->input_count, "axes", &list) ||
        (list.count && !axes_resolve(rule, list, rank, false, axes)))
        return false;
    if (given != axes->count)
        RULE_MISMATCH(rule, "there are %zu %s for %zu axes", given, what, axes->count);
    return !rule->failed;
}

static void resize_by_scales(Rule *rule, const Element *scales, size_t count)
{
    int64_t rank = rule_attribute(rule, "axes") || !scales ? RANK_UNKNOWN : (int64_t)count;
    Shape shape = operand_shape(rule, 0);
    Axes axes;
    if (shape.rank == RANK_UNKNOWN)
        shape = shape_unknown(rank);
    if (!scales || shape.rank == RANK_UNKNOWN ||
        !read_axes(rule, shape.rank, count, "scales", &axes)) {
        output_shape(rule, 0, shape_unknown(shape.rank));
        return;
    }
    for (size_t i = 0; i < count; i++)
        shape.dims[axes.items[i]] = scale_size(rule, shape.dims[axes.items[i]], scales[i]);
    rule_set_shape(rule, 0, &shape);
}

static bool has_negative_axis(Rule *rule)
{
    IntList axes = rule_ints(rule, "axes");
    for (size_t i = 0; i < axes.count; i++) {
        if (axes.items[i] < 0)
            return true;
    }
    return false;
}

/* Replaces `sizes` by the input's, scaled alike to fit within them or to cover them. */
static void keep_aspect_ratio(Rule *rule, const Shape *input, const Axes *axes, bool within,
                              Shape *sizes)
{
    float scale = within ? INFINITY : 0;
    /* Unlike the standard, ONNX Runtime leaves out the axes that count from the end. */
    bool known = !has_negative_axis(rule);
    for (size_t i = 0; i < axes->count; i++) {
        Dim size = input->dims[axes->items[i]];
        known = known && dim_is_constant(size) && size.offset && dim_is_constant(sizes->dims[i]);
        float ratio = known ? (float)sizes->dims[i].offset / (float)size.offset : 0;
        scale = within ? fminf(scale, ratio) : fmaxf(scale, ratio);
    }
    for (size_t i = 0; i < axes->count; i++) {
        float scaled = roundf(scale * (float)input->dims[axes->items[i]].offset);
        sizes->dims[i] = known ? element_floor(element_real(scaled)) : dim_unknown();
    }
}

static void resize_to_sizes(Rule *rule)
{
    Shape shape = operand_shape(rule, 0), sizes = operand_sizes(rule, 3);
    Str policy = rule_string(rule, "keep_aspect_ratio_policy", "stretch");
    Axes axes;
    if (shape.rank == RANK_UNKNOWN && !rule_attribute(rule, "axes"))
        shape = shape_unknown(sizes.rank);
    if (shape.rank == RANK_UNKNOWN || sizes.rank == RANK_UNKNOWN ||
        !read_axes(rule, shape.rank, (size_t)sizes.rank, "sizes", &axes)) {
        output_shape(rule, 0, shape_unknown(shape.rank));
        return;
    }
    if (!str_is(policy, "stretch"))
        keep_aspect_ratio(rule, &shape, &axes, str_is(policy, "not_larger"), &sizes);
    for (size_t i = 0; i < axes.count; i++) {
        Dim *size = &shape.dims[axes.items[i]];
        if (dim_is_constant(*size) && dim_is_constant(sizes.dims[i]) &&
            dim_is(*size, 0) != dim_is(sizes.dims[i], 0))
            RULE_MISMATCH(rule, "axis %d cannot be resized from or to 0", axes.items[i]);
        *size = sizes.dims[i];
    }
    rule_set_shape(rule, 0, &shape);
}

/* An empty tensor stands for an omitted input. */
static Truth is_given(const Rule *rule, size_t input)
{
    if (!rule_has_input(rule, input))
        return TRUTH_NO;
    return truth_not(dim_equal(fact_size(rule_input(rule, input)), dim_of(0)));
}

static void infer_resize(Rule *rule)
{
    size_t input = rule->opset >= 11 ? 2 : 1, count = 0;
    Truth scaled = is_given(rule, input), sized = is_given(rule, 3);
    if (scaled == sized && scaled != TRUTH_UNKNOWN)
        RULE_MISMATCH(rule, "exactly one of scales and sizes is needed");
    if (str_is(rule_string(rule, "coordinate_transformation_mode", ""), "tf_crop_and_resize") &&
        is_given(rule, 1) == TRUTH_NO)
        RULE_MISMATCH(rule, "tf_crop_and_resize needs the input roi");
    if (scaled == TRUTH_NO || sized == TRUTH_YES) {
        resize_to_sizes(rule);
        return;
    }
    const Element *scales = rule_input_elements(rule, input, &count);
    resize_by_scales(rule, scales, count);
}

static void infer_upsample(Rule *rule)
{
    const Attribute *listed = rule_attribute(rule, "scales");
    Element scales[FACT_MAX_RANK] = {element_real(1), element_real(1),
                                     element_real(rule_float(rule, "height_scale", 1)),
                                     element_real(rule_float(rule, "width_scale", 1))};
    size_t count = 4;
    if (rule_has_input(rule, 1)) {
        const Element *given = rule_input_elements(rule, 1, &count);
        resize_by_scales(rule, given, count);
    } else if (listed && listed->type == ATTR_FLOATS && listed->count <= FACT_MAX_RANK) {
        for (size_t i = 0; i < listed->count; i++)
            scales[i] = element_real(listed->floats[i]);
        resize_by_scales(rule, scales, listed->count);
    } else if (rule->opset < 7) {
        resize_by_scales(rule, scales, count);
    }
}

/* TensorFlow's operator: the images have their channels last, and the result is always float. */
static void infer_scale_and_translate(Rule *rule)
{
    Shape shape = operand_expect(rule, 0, shape_unknown(4));
    for (size_t i = 1; i <= 3; i++)
        operand_expect(rule, i, SHAPE(dim_of(2)));
    Shape size = operand_sizes(rule, 1);
    shape.dims[1] = size.rank == 2 ? size.dims[0] : dim_unknown();
    shape.dims[2] = size.rank == 2 ? size.dims[1] : dim_unknown();
    rule_set_elem(rule, 0, ELEM_FLOAT);
    rule_set_shape(rule, 0, &shape);
}

static void infer_grid_sample(Rule *rule)
{
    int rank = rule_input(rule, 0)->rank;
    if (rule->opset < 20)
        rank = 4;
    else if (rank == RANK_UNKNOWN)
        rank = rule_input(rule, 1)->rank;
    if (rank != RANK_UNKNOWN && rank < 3)
        RULE_MISMATCH(rule, "the image and the grid need at least 3 axes, but have %d", rank);
    if (rank < 3)
        return;
    Shape shape = operand_expect(rule, 0, shape_unknown(rank)), grid = shape_unknown(rank);
    grid.dims[0] = shape.dims[0];
    grid.dims[rank - 1] = dim_of(rank - 2);
    grid = operand_expect(rule, 1, grid);
    for (int axis = 2; axis < rank; axis++)
        shape.dims[axis] = grid.dims[axis - 1];
    rule_set_shape(rule, 0, &shape);
}

static void infer_affine_grid(Rule *rule)
{
    Shape image = operand_sizes(rule, 1);
    if (image.rank != RANK_UNKNOWN && image.rank != 4 && image.rank != 5)
        RULE_MISMATCH(rule, "size has %d numbers, but needs 4 or 5", image.rank);
    if (image.rank < 4)
        return;
    Dim spatial = dim_of(image.rank - 2);
    Shape theta = operand_expect(rule, 0, SHAPE(image.dims[0], spatial, dim_of(image.rank - 1)));
    Shape shape = SHAPE(theta.dims[0]);
    for (int axis = 2; axis < image.rank; axis++)
        shape_push(&shape, image.dims[axis]);
    shape_push(&shape, spatial);
    rule_set_shape(rule, 0, &shape);
}

static void infer_image_decoder(Rule *rule)
{
    bool gray = str_is(rule_string(rule, "pixel_format", "RGB"), "Grayscale");
    Dim height = rule_data_dim(rule), width = rule_data_dim(rule);
    rule_rank_in(rule, 0, 1, 1);
    output_shape(rule, 0, SHAPE(height, width, dim_of(gray ? 1 : 3)));
}

static const OpRule rules[] = {
    {"Resize", infer_resize, evaluate_resize, NULL, OP_APPROXIMATE},
    {"Upsample", infer_upsample},
    {"ScaleAndTranslate", infer_scale_and_translate},
    {"GridSample ms.GridSample", infer_grid_sample},
    {"AffineGrid", infer_affine_grid},
    {"ImageDecoder", infer_image_decoder},
};

const OpFamily ops_resize = OP_FAMILY(rules);
