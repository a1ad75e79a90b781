/* ONNX Runtime's attention operators. */
#include "shape/ops/operand.h"

/* The hidden size of the values. The weights project to queries, keys and values side by side. */
static Dim value_hidden_size(Rule *rule, Dim projected)
{
    IntList sizes = rule_ints(rule, "qkv_hidden_sizes");
    if (!sizes.count)
        return size_divide(rule, projected, dim_of(3), "the weights' columns");
    if (sizes.count == 3)
        return dim_of(sizes.items[2]);
    RULE_BAD_ATTRIBUTE(rule, "qkv_hidden_sizes needs 3 numbers");
    return dim_unknown();
}

static void attend_projected(Rule *rule, size_t past)
{
    Shape input = operand_expect(rule, 0, shape_unknown(3));
    Shape weights = operand_expect(rule, 1, SHAPE(input.dims[2], ANY));
    Dim hidden = value_hidden_size(rule, operand_expect(rule, 2, SHAPE(weights.dims[1])).dims[0]);
    Dim heads = dim_of(attribute_positive(rule, "num_heads", 0));
    Dim width = size_divide(rule, hidden, heads, "the hidden size");
    Shape cache = operand_expect(rule, past, SHAPE(dim_of(2), input.dims[0], heads, ANY, width));
    if (!rule_has_input(rule, past))
        cache.dims[3] = input.dims[1];
    else if (!rule_int(rule, "past_present_share_buffer", 0))
        cache.dims[3] = dim_add(cache.dims[3], input.dims[1]);
    output_shape(rule, 0, SHAPE(input.dims[0], input.dims[1], hidden));
    rule_set_shape(rule, 1, &cache);
}

static void infer_attention(Rule *rule)
{
    attend_projected(rule, 4);
}

static void infer_quantized_attention(Rule *rule)
{
    attend_projected(rule, 8);
}

typedef struct {
    Dim length, key_width, value_width;
} Keys;

/* Keys and values come as [B, L, hidden], as [B, heads, L, width], packed together in the key, or
 * packed with the query. */
static Keys read_keys(Rule *rule, Dim heads)
{
    if (rule_input(rule, 0)->rank == 5)
        return (Keys){rule_dim(rule, 0, 1), rule_dim(rule, 0, 4), rule_dim(rule, 0, 4)};
    int rank = rule_input(rule, 1)->rank;
    if (rank == 5)
        return (Keys){rule_dim(rule, 1, 1), rule_dim(rule, 1, 4), rule_dim(rule, 1, 4)};
    if (rank == 4)
        return (Keys){rule_dim(rule, 1, 2), rule_dim(rule, 1, 3), rule_dim(rule, 2, 3)};
    if (!rule_rank_in(rule, 1, 3, 5))
        return (Keys){ANY, ANY, ANY};
    return (Keys){rule_dim(rule, 1, 1),
                  size_divide(rule, rule_dim(rule, 1, 2), heads, "the key's hidden size"),
                  size_divide(rule, rule_dim(rule, 2, 2), heads, "the value's hidden size")};
}

static void infer_multi_head_attention(Rule *rule)
{
    rule_rank_in(rule, 0, 3, 5);
    Dim batch = rule_dim(rule, 0, 0), length = rule_dim(rule, 0, 1);
    Dim heads = dim_of(attribute_positive(rule, "num_heads", 0));
    Keys keys = read_keys(rule, heads);
    Dim total = keys.length;
    bool shares_buffer = rule_has_input(rule, 8);
    if (rule_has_input(rule, 6))
        total = dim_add(rule_dim(rule, 6, 2), shares_buffer ? dim_of(0) : keys.length);
    output_shape(rule, 0, SHAPE(batch, length, dim_mul(heads, keys.value_width)));
    output_shape(rule, 1, SHAPE(batch, heads, total, keys.key_width));
    output_shape(rule, 2, SHAPE(batch, heads, total, keys.value_width));
    output_shape(rule, 3, SHAPE(batch, heads, length, shares_buffer ? rule_data_dim(rule) : total));
    rule_set_elem(rule, 3, rule_input(rule, 0)->elem);
}

/* The cache is as long as total_sequence_length says, or stays as it is if it is longer. */
static void infer_group_query_attention(Rule *rule)
{
    Shape query = operand_expect(rule, 0, shape_unknown(3));
    Dim heads = dim_of(attribute_positive(rule, "num_heads", 0));
    Dim key_heads = dim_of(attribute_positive(rule, "kv_num_heads", 0));
    Dim in_query = rule_has_input(rule, 1) ? heads : dim_add(heads, size_times(key_heads, 2));
    Dim width = size_divide(rule, query.dims[2], in_query, "the hidden size");
    Dim total = operand_size(rule, 6);
    size_divide(rule, heads, key_heads, "num_heads");
    output_shape(rule, 0, SHAPE(query.dims[0], query.dims[1], dim_mul(heads, width)));
    for (size_t i = 1; i <= 2; i++) {
        Shape cache = SHAPE(query.dims[0], key_heads, total, width);
        if (rule_has_input(rule, i + 2)) {
            cache = operand_expect(rule, i + 2, SHAPE(query.dims[0], key_heads, ANY, ANY));
            if (!rule_int(rule, "sliding_window_cache", 0))
                cache.dims[2] = dim_max(cache.dims[2], total);
        }
        rule_set_shape(rule, i, &cache);
        rule_set_elem(rule, i, rule_input(rule, rule_has_input(rule, i + 2) ? i + 2 : 0)->elem);
    }
    output_shape(rule, 3, SHAPE(query.dims[0], heads, query.dims[1], total));
}

static void infer_rotary_embedding(Rule *rule)
{
    rule_rank_in(rule, 0, 2, 4);
    operand_expect(rule, 3, operand_expect(rule, 2, shape_unknown(2)));
    infer_like_input(rule);
}

static void infer_relative_position_bias(Rule *rule)
{
    Dim heads = operand_expect(rule, 0, shape_unknown(2)).dims[1];
    Dim queries = operand_size(rule, 1), keys = operand_size(rule, 2);
    output_shape(rule, 0, SHAPE(dim_of(1), heads, queries, keys));
}

static const OpRule rules[] = {
    {"ms.Attention ms.DecoderMaskedSelfAttention", infer_attention},
    {"ms.QAttention", infer_quantized_attention},
    {"ms.MultiHeadAttention", infer_multi_head_attention},
    {"ms.GroupQueryAttention", infer_group_query_attention},
    {"ms.RotaryEmbedding", infer_rotary_embedding},
    {"ms.RelativePositionBias", infer_relative_position_bias},
    {"ms.LongformerAttention ms.MRotaryEmbedding", infer_like_input},
};

const OpFamily ops_attention_fused = OP_FAMILY(rules);
