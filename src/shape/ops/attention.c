/* The standard's attention operators. */
#include "shape/ops/operand.h"

enum { BATCH, HEADS, LENGTH, WIDTH };

/* An operand as [batch, heads, length, width]; with 3 axes, the heads lie in the last. */
static Shape split_heads(Rule *rule, size_t input, int rank, const char *heads_name)
{
    Shape shape = operand_expect(rule, input, shape_unknown(rank));
    if (rank == 4)
        return shape;
    Dim heads = dim_of(attribute_positive(rule, heads_name, 0));
    return SHAPE(shape.dims[0], heads, shape.dims[1],
                 size_divide(rule, shape.dims[2], heads, "the hidden size"));
}

static void check_heads(Rule *rule, const Shape *query, const Shape *key, const Shape *value)
{
    rule_same(rule, query->dims[BATCH], key->dims[BATCH], "the batch sizes of query and key");
    rule_same(rule, key->dims[BATCH], value->dims[BATCH], "the batch sizes of key and value");
    rule_same(rule, query->dims[WIDTH], key->dims[WIDTH], "the head sizes of query and key");
    rule_same(rule, key->dims[LENGTH], value->dims[LENGTH], "the lengths of key and value");
    rule_same(rule, key->dims[HEADS], value->dims[HEADS], "the heads of key and value");
    size_divide(rule, query->dims[HEADS], key->dims[HEADS], "the query's heads");
}

static Shape after_past(Rule *rule, size_t input, Shape shape)
{
    if (!rule_has_input(rule, input))
        return shape;
    Dim length = shape.dims[LENGTH];
    shape.dims[LENGTH] = ANY;
    shape = operand_expect(rule, input, shape);
    shape.dims[LENGTH] = dim_add(shape.dims[LENGTH], length);
    return shape;
}

static void infer_attention(Rule *rule)
{
    if (!rule_rank_in(rule, 0, 3, 4))
        return;
    int rank = rule_input(rule, 0)->rank;
    Shape query = split_heads(rule, 0, rank, "q_num_heads");
    Shape key = split_heads(rule, 1, rank, "kv_num_heads");
    Shape value = split_heads(rule, 2, rank, "kv_num_heads");
    check_heads(rule, &query, &key, &value);
    if (rule_has_input(rule, 4) != rule_has_input(rule, 5))
        RULE_MISMATCH(rule, "past_key and past_value go together");
    key = after_past(rule, 4, key);
    value = after_past(rule, 5, value);

    Dim batch = query.dims[BATCH], heads = query.dims[HEADS], length = query.dims[LENGTH];
    operand_expect(rule, 6, SHAPE(batch));
    /* A mask may be shorter than the keys. */
    Shape mask = SHAPE(batch, heads, length, rule_dim(rule, 3, -1));
    operand_expect_within(rule, 3, &mask);
    output_shape(rule, 0,
                 rank == 4 ? SHAPE(batch, heads, length, value.dims[WIDTH])
                           : SHAPE(batch, length, dim_mul(heads, value.dims[WIDTH])));
    rule_set_shape(rule, 1, &key);
    rule_set_shape(rule, 2, &value);
    output_shape(rule, 3, SHAPE(batch, heads, length, key.dims[LENGTH]));
}

static void infer_flex_attention(Rule *rule)
{
    Shape query = operand_expect(rule, 0, shape_unknown(4));
    Shape key = operand_expect(rule, 1, shape_unknown(4));
    Shape value = operand_expect(rule, 2, shape_unknown(4));
    check_heads(rule, &query, &key, &value);
    query.dims[WIDTH] = value.dims[WIDTH];
    rule_set_shape(rule, 0, &query);
}

static void infer_linear_attention(Rule *rule)
{
    Str update = rule_string(rule, "update_rule", "gated_delta");
    if (str_starts_with(update, STR("gated")) && !rule_has_input(rule, 4))
        RULE_BAD_ATTRIBUTE(rule, "a gated update_rule needs the input decay");
    if (str_ends_with(update, STR("delta")) && !rule_has_input(rule, 5))
        RULE_BAD_ATTRIBUTE(rule, "a delta update_rule needs the input beta");
    bool own_heads = rule_int(rule, "v_num_heads", 0);
    Shape query = split_heads(rule, 0, 3, "q_num_heads");
    Shape key = split_heads(rule, 1, 3, "kv_num_heads");
    Shape value = split_heads(rule, 2, 3, own_heads ? "v_num_heads" : "kv_num_heads");
    Dim batch = query.dims[BATCH], length = query.dims[LENGTH], heads = value.dims[HEADS];
    operand_expect(rule, 1, SHAPE(batch, length, dim_mul(key.dims[HEADS], query.dims[WIDTH])));
    operand_expect(rule, 2, SHAPE(batch, length, ANY));
    operand_expect(rule, 4, SHAPE(batch, length, ANY));
    Shape rates = SHAPE(batch, length, heads);
    operand_expect(rule, 5, shape_unknown(3));
    operand_expect_within(rule, 5, &rates);
    Shape state = operand_expect(rule, 3, SHAPE(batch, heads, key.dims[WIDTH], value.dims[WIDTH]));
    Dim hidden = dim_mul(own_heads ? heads : query.dims[HEADS], value.dims[WIDTH]);
    output_shape(rule, 0, SHAPE(batch, length, hidden));
    rule_set_shape(rule, 1, &state);
    output_shape(rule, 2, SHAPE(batch, length, heads, state.dims[2], state.dims[3]));
    for (size_t i = 1; i <= 2; i++)
        rule_set_elem(rule, i, rule_input(rule, rule_has_input(rule, 3) ? 3 : 0)->elem);
}

static void infer_rotary_embedding(Rule *rule)
{
    infer_like_input(rule);
    if (!rule_rank_in(rule, 0, 3, 4))
        return;
    Shape input = split_heads(rule, 0, rule_input(rule, 0)->rank, "num_heads");
    int64_t stated = rule_int(rule, "rotary_embedding_dim", 0);
    Dim half = dim_floor_div(stated ? dim_of(stated) : input.dims[WIDTH], dim_of(2));
    Shape cache = rule_has_input(rule, 3) ? SHAPE(ANY, half) : SHAPE(ANY, input.dims[LENGTH], half);
    operand_expect(rule, 2, operand_expect(rule, 1, cache));
    operand_expect(rule, 3, SHAPE(ANY, input.dims[LENGTH]));
}

static const OpRule rules[] = {
    {"Attention", infer_attention},
    {"preview.FlexAttention", infer_flex_attention},
    {"LinearAttention", infer_linear_attention},
    {"RotaryEmbedding", infer_rotary_embedding},
};

const OpFamily ops_attention = OP_FAMILY(rules);
