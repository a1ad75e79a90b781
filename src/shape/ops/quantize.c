/* Quantization, the elementwise operators on quantized tensors, and bit packing. */
#include "shape/ops/operand.h"

#include "base/checked.h"

/* A scale serves the whole tensor, each slice along an axis, or each block along it. */
static void check_scale(Rule *rule)
{
    Shape shape = operand_shape(rule, 0);
    int64_t block = rule_int(rule, "block_size", 0);
    int axis = 0;
    infer_like_input(rule);
    if (block < 0)
        RULE_BAD_ATTRIBUTE(rule, "block_size must not be negative");
    if (rule_has_input(rule, 2))
        rule_same(rule, fact_size(rule_input(rule, 1)), fact_size(rule_input(rule, 2)),
                  "the numbers of scales and zero points");
    if (dim_equal(fact_size(rule_input(rule, 1)), dim_of(1)) != TRUTH_NO ||
        !attribute_axis(rule, 1, &axis))
        return;
    if (block)
        shape.dims[axis] = dim_ceil_div(shape.dims[axis], dim_of(block));
    operand_expect(rule, 1, block ? shape : SHAPE(shape.dims[axis]));
}

static void infer_quantize(Rule *rule)
{
    ElemType stated = attribute_elem(rule, "output_dtype", ELEM_UNDEFINED);
    ElemType zero = rule_input(rule, 2)->elem;
    if (stated && zero && stated != zero)
        rule_fail(rule, "type-mismatch", "output_dtype is %s, but the zero point is %s",
                  elem_name(stated), elem_name(zero));
    rule_set_elem(rule, 0, stated ? stated : rule_has_input(rule, 2) ? zero : ELEM_UINT8);
    check_scale(rule);
}

static void infer_dequantize(Rule *rule)
{
    rule_set_elem(rule, 0, attribute_elem(rule, "output_dtype", rule_input(rule, 1)->elem));
    check_scale(rule);
}

static void infer_dynamic_quantize(Rule *rule)
{
    infer_like_input(rule);
    output_shape(rule, 1, shape_scalar());
    output_shape(rule, 2, shape_scalar());
}

static void infer_quantized_binary(Rule *rule)
{
    operands_expect_single(rule, INTS(1, 2, 4, 5, 6, 7));
    output_shape(rule, 0, operands_broadcast(rule, INTS(0, 3)));
}

static void infer_quantized_where(Rule *rule)
{
    output_shape(rule, 0, operands_broadcast(rule, INTS(0, 1, 4)));
}

static void infer_mul_integer(Rule *rule)
{
    output_shape(rule, 0, operands_broadcast(rule, INTS(0, 2)));
}

/* The bytes of a packed tensor; unknown for a format that is not listed. */
static Dim packed_bytes(Rule *rule, const Shape *shape)
{
    static const struct {
        const char *names;
        int64_t elements, bytes; /* Of a block. */
    } formats[] = {
        {"mxfp4", 32, 17},        {"q4_0 iq4_nl", 32, 18},    {"q4_1", 32, 20},
        {"q5_0", 32, 22},         {"q5_1", 32, 24},           {"q8_0", 32, 34},
        {"q8_1", 32, 36},         {"q2_0", 64, 18},           {"nvfp4", 64, 36},
        {"q1_0", 128, 18},        {"iq1_s", 256, 50},         {"tq1_0", 256, 54},
        {"iq1_m", 256, 56},       {"iq2_xxs tq2_0", 256, 66}, {"iq2_xs", 256, 74},
        {"iq2_s", 256, 82},       {"q2_k", 256, 84},          {"iq3_xxs", 256, 98},
        {"q3_k iq3_s", 256, 110}, {"iq4_xs", 256, 136},       {"q4_k", 256, 144},
        {"q5_k", 256, 176},       {"q6_k", 256, 210},         {"q8_k", 256, 292},
    };
    Str name = rule_string(rule, "format", "");
    if (shape->rank < 1 || !str_skip(&name, "gguf:"))
        return ANY;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (!str_is_one_of(name, formats[i].names))
            continue;
        int last = shape->rank - 1;
        Dim blocks =
            size_divide(rule, shape->dims[last], dim_of(formats[i].elements), "the last size");
        return dim_mul(shape_product(shape, 0, last), size_times(blocks, formats[i].bytes));
    }
    return ANY;
}

static void infer_dequantize_packed(Rule *rule)
{
    Shape shape = attribute_shape(rule, "shape");
    operand_expect(rule, 0, SHAPE(packed_bytes(rule, &shape)));
    rule_set_elem(rule, 0, attribute_elem(rule, "output_dtype", ELEM_FLOAT));
    rule_set_shape(rule, 0, &shape);
}

/* The bits that a group of codes takes: `bits`, or enough for radix to the power group_size. */
static int64_t group_width(Rule *rule, int64_t group)
{
    int64_t bits = rule_int(rule, "bits", 0), radix = rule_int(rule, "radix", 0), codes = 1;
    if (!radix && !rule_attribute(rule, "group_size") && bits >= 1 && bits <= 8)
        return bits;
    bool valid = !bits && radix >= 2 && radix <= 256 && rule_attribute(rule, "group_size");
    for (int64_t i = 0; valid && i < group; i++)
        valid = checked_mul(codes, radix, &codes);
    if (!valid)
        RULE_BAD_ATTRIBUTE(rule, "give bits from 1 to 8, or else a radix from 2 to 256 and a "
                                 "group_size whose codes fit 63 bits");
    return valid ? 64 - __builtin_clzll((unsigned long long)codes - 1) : 1;
}

static Dim packed_words(Rule *rule, Dim codes, ElemType word)
{
    int64_t group = attribute_positive(rule, "group_size", 1);
    Dim bits = size_times(dim_ceil_div(codes, dim_of(group)), group_width(rule, group));
    return dim_ceil_div(bits, dim_of(elem_bits(word)));
}

static void infer_pack(Rule *rule)
{
    ElemType word = attribute_elem(rule, "output_type", ELEM_UINT8);
    Shape shape = operand_shape(rule, 0);
    int axis = 0;
    rule_set_elem(rule, 0, word);
    if (attribute_axis(rule, -1, &axis))
        shape.dims[axis] = packed_words(rule, shape.dims[axis], word);
    rule_set_shape(rule, 0, &shape);
}

static void infer_unpack(Rule *rule)
{
    Shape shape = operand_shape(rule, 0);
    int axis = 0;
    if (!attribute_axis(rule, -1, &axis))
        return;
    Dim count = operand_size(rule, 1);
    rule_same(rule, shape.dims[axis], packed_words(rule, count, rule_input(rule, 0)->elem),
              "the words given and those that the count needs");
    shape.dims[axis] = count;
    rule_set_shape(rule, 0, &shape);
}

static const OpRule rules[] = {
    {"QuantizeLinear ms.QuantizeLinear", infer_quantize},
    {"DequantizeLinear ms.DequantizeLinear", infer_dequantize},
    {"DynamicQuantizeLinear", infer_dynamic_quantize},
    {"ms.QLinearAdd ms.QLinearMul", infer_quantized_binary},
    {"ms.QLinearLeakyRelu ms.QLinearSigmoid ms.QLinearSoftmax", infer_like_input},
    {"ms.QLinearWhere", infer_quantized_where},
    {"ms.MulInteger", infer_mul_integer},
    {"DequantizePacked", infer_dequantize_packed},
    {"Pack", infer_pack},
    {"Unpack", infer_unpack},
};

const OpFamily ops_quantize = OP_FAMILY(rules);
