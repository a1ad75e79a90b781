/* Operators on text. */
#include "shape/ops/operand.h"

static void infer_string_normalizer(Rule *rule)
{
    if (!rule_rank_in(rule, 0, 1, 2))
        return;
    Shape shape = operand_shape(rule, 0);
    Dim *length = &shape.dims[shape.rank - 1];
    if (shape.rank == 2)
        shape.dims[0] = rule_same(rule, shape.dims[0], dim_of(1), "the first size and 1");
    /* If no word is left, the result holds one empty string. */
    *length =
        attribute_length(rule, "stopwords") ? rule_data_dim(rule) : dim_max(*length, dim_of(1));
    rule_set_shape(rule, 0, &shape);
}

static void infer_string_split(Rule *rule)
{
    Shape shape = operand_shape(rule, 0);
    rule_set_shape(rule, 1, &shape);
    shape_push(&shape, rule_data_dim(rule));
    rule_set_shape(rule, 0, &shape);
}

static void infer_tf_idf(Rule *rule)
{
    IntList indexes = rule_ints(rule, "ngram_indexes");
    int64_t highest = -1;
    if (attribute_positive(rule, "min_gram_length", 1) > rule_int(rule, "max_gram_length", 1))
        RULE_BAD_ATTRIBUTE(rule, "min_gram_length is greater than max_gram_length");
    for (size_t i = 0; i < indexes.count; i++) {
        if (indexes.items[i] < 0)
            RULE_BAD_ATTRIBUTE(rule, "ngram_indexes must not be negative");
        highest = indexes.items[i] > highest ? indexes.items[i] : highest;
    }
    if (!rule_rank_in(rule, 0, 1, 2))
        return;
    Shape shape = operand_shape(rule, 0);
    shape.dims[shape.rank - 1] = dim_add(dim_of(highest), dim_of(1));
    rule_set_shape(rule, 0, &shape);
}

static void infer_murmur_hash(Rule *rule)
{
    rule_set_elem(rule, 0, rule_int(rule, "positive", 1) ? ELEM_UINT32 : ELEM_INT32);
    infer_like_input(rule);
}

static const OpRule rules[] = {
    {"StringNormalizer", infer_string_normalizer}, {"StringSplit ms.Tokenizer", infer_string_split},
    {"RegexFullMatch", infer_like_input},          {"TfIdfVectorizer", infer_tf_idf},
    {"ms.MurmurHash3", infer_murmur_hash},
};

const OpFamily ops_strings = OP_FAMILY(rules);
