/* The classical machine learning operators of ai.onnx.ml. */
#include "shape/ops/operand.h"

static Dim length_of(Rule *rule, const char *name)
{
    return dim_of((int64_t)attribute_length(rule, name));
}

/* A vector is a single example. */
static Dim example_count(Rule *rule)
{
    int rank = rule_input(rule, 0)->rank;
    return rank == 0 || rank == 1 ? dim_of(1) : rule_dim(rule, 0, 0);
}

/* Labels are listed as strings or as integers. Sets `*count` to their number. */
static ElemType read_labels(Rule *rule, const char *strings, const char *integers, Dim *count)
{
    bool named = attribute_length(rule, strings);
    *count = length_of(rule, named ? strings : integers);
    if (named == (attribute_length(rule, integers) > 0))
        RULE_BAD_ATTRIBUTE(rule, "exactly one of %s and %s is needed", strings, integers);
    return named ? ELEM_STRING : ELEM_INT64;
}

static void infer_array_feature_extractor(Rule *rule)
{
    if (!rule_rank_in(rule, 0, 1, FACT_MAX_RANK))
        return;
    Shape shape = operand_shape(rule, 0);
    if (shape.rank == 1)
        shape = SHAPE(dim_of(1), ANY);
    shape.dims[shape.rank - 1] = fact_size(rule_input(rule, 1));
    rule_set_shape(rule, 0, &shape);
}

static void infer_cast_map(Rule *rule)
{
    Str to = rule_string(rule, "cast_to", "TO_FLOAT");
    bool dense = str_is(rule_string(rule, "map_form", "DENSE"), "DENSE");
    str_skip(&to, "TO_");
    rule_set_elem(rule, 0, elem_from_name(to));
    output_shape(
        rule, 0,
        SHAPE(dim_of(1), dense ? rule_data_dim(rule) : dim_of(rule_int(rule, "max_map", 1))));
}

static void infer_category_mapper(Rule *rule)
{
    ElemType from = rule_input(rule, 0)->elem;
    if (elem_is_known(from))
        rule_set_elem(rule, 0, from == ELEM_STRING ? ELEM_INT64 : ELEM_STRING);
    infer_like_input(rule);
}

static void infer_dict_vectorizer(Rule *rule)
{
    const Fact *map = rule_input(rule, 0);
    Dim words;
    read_labels(rule, "string_vocabulary", "int64_vocabulary", &words);
    if (map->kind == TYPE_MAP)
        rule_set_elem(rule, 0, map->inner->elem);
    output_shape(rule, 0, SHAPE(dim_of(1), words));
}

static void infer_feature_vectorizer(Rule *rule)
{
    IntList widths = rule_ints(rule, "inputdimensions");
    Dim total = dim_of(0);
    if (widths.count != rule->input_count)
        RULE_BAD_ATTRIBUTE(rule, "inputdimensions needs one number for each input");
    for (size_t i = 0; i < widths.count; i++)
        total = dim_add(total, dim_of(widths.items[i]));
    output_shape(rule, 0, SHAPE(example_count(rule), total));
}

/* A label encoder lists its keys, and its values, in one of four attributes. */
static int64_t listed_count(Rule *rule, const char *role)
{
    static const char *const forms[] = {"strings", "int64s", "floats", "tensor"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        Str name = str_format(rule->arena, "%s_%s", role, forms[i]);
        const Attribute *list = name.size ? rule_attribute(rule, name.data) : NULL;
        if (list && list->count)
            return list->type == ATTR_TENSOR ? tensor_count(list->tensors[0])
                                             : (int64_t)list->count;
    }
    return 0;
}

static void infer_label_encoder(Rule *rule)
{
    const Attribute *values = rule_attribute(rule, "values_tensor");
    if (listed_count(rule, "keys") != listed_count(rule, "values"))
        RULE_BAD_ATTRIBUTE(rule, "there must be as many values as keys");
    infer_like_input(rule);
    if (rule->opset < 2)
        infer_category_mapper(rule);
    else if (values && values->type == ATTR_TENSOR && values->count)
        rule_set_elem(rule, 0, values->tensors[0]->elem);
    else if (rule_attribute(rule, "values_strings"))
        rule_set_elem(rule, 0, ELEM_STRING);
    else if (rule_attribute(rule, "values_int64s"))
        rule_set_elem(rule, 0, ELEM_INT64);
    else if (rule_attribute(rule, "values_floats"))
        rule_set_elem(rule, 0, ELEM_FLOAT);
    else
        RULE_BAD_ATTRIBUTE(rule, "one of the values_ attributes is needed");
}

static void infer_one_hot_encoder(Rule *rule)
{
    Shape shape = operand_shape(rule, 0);
    Dim categories;
    read_labels(rule, "cats_strings", "cats_int64s", &categories);
    shape_push(&shape, categories);
    rule_set_shape(rule, 0, &shape);
}

/* Sets the labels, and gives the number of classes. */
static Dim classify(Rule *rule, const char *integers)
{
    Dim classes;
    rule_set_elem(rule, 0, read_labels(rule, "classlabels_strings", integers, &classes));
    output_shape(rule, 0, SHAPE(example_count(rule)));
    return classes;
}

/* One intercept for two classes still gives a score for each. */
static void infer_linear_classifier(Rule *rule)
{
    Dim classes = classify(rule, "classlabels_ints"), scores = length_of(rule, "intercepts");
    if (dim_is(scores, 0) || (dim_is(scores, 1) && dim_is(classes, 2)))
        scores = classes;
    output_shape(rule, 1, SHAPE(example_count(rule), scores));
}

/* Without probabilities, a support vector machine scores each pair of classes. */
static void infer_svm_classifier(Rule *rule)
{
    Dim classes = classify(rule, "classlabels_ints"), scores = classes;
    if (attribute_length(rule, "vectors_per_class") && !attribute_length(rule, "prob_a") &&
        classes.offset > 2)
        scores = dim_floor_div(dim_mul(classes, dim_sub(classes, dim_of(1))), dim_of(2));
    output_shape(rule, 1, SHAPE(example_count(rule), scores));
}

static void infer_tree_classifier(Rule *rule)
{
    Dim classes = classify(rule, "classlabels_int64s");
    output_shape(rule, 1, SHAPE(example_count(rule), classes));
}

static void infer_linear_regressor(Rule *rule)
{
    output_shape(rule, 0,
                 SHAPE(example_count(rule), dim_of(attribute_positive(rule, "targets", 1))));
}

static void infer_svm_regressor(Rule *rule)
{
    output_shape(rule, 0, SHAPE(example_count(rule), dim_of(1)));
}

static void infer_tree_regressor(Rule *rule)
{
    rule_rank_in(rule, 0, 1, 2);
    Dim targets =
        rule_attribute(rule, "n_targets") ? dim_of(attribute_positive(rule, "n_targets", 0)) : ANY;
    output_shape(rule, 0, SHAPE(example_count(rule), targets));
}

static void infer_zip_map(Rule *rule)
{
    static const Fact score = {.kind = TYPE_TENSOR, .elem = ELEM_FLOAT, .rank = 0};
    Fact *map = NEW(rule->arena, Fact);
    Dim classes;
    if (!map)
        return;
    ElemType keys = read_labels(rule, "classlabels_strings", "classlabels_int64s", &classes);
    rule_rank_in(rule, 0, 1, 2);
    rule_same(rule, rule_dim(rule, 0, -1), classes, "the numbers of scores and labels");
    *map = (Fact){.kind = TYPE_MAP, .elem = keys, .rank = RANK_UNKNOWN, .inner = &score};
    rule_set_fact(rule, 0,
                  &(Fact){.kind = TYPE_SEQUENCE,
                          .rank = RANK_UNKNOWN,
                          .inner = map,
                          .length = example_count(rule)});
}

static const OpRule rules[] = {
    {"ml.ArrayFeatureExtractor", infer_array_feature_extractor},
    {"ml.Binarizer ml.Imputer ml.Normalizer ml.Scaler", infer_like_input},
    {"ml.CastMap", infer_cast_map},
    {"ml.CategoryMapper", infer_category_mapper},
    {"ml.DictVectorizer", infer_dict_vectorizer},
    {"ml.FeatureVectorizer", infer_feature_vectorizer},
    {"ml.LabelEncoder", infer_label_encoder},
    {"ml.OneHotEncoder", infer_one_hot_encoder},
    {"ml.LinearClassifier", infer_linear_classifier},
    {"ml.SVMClassifier", infer_svm_classifier},
    {"ml.TreeEnsembleClassifier", infer_tree_classifier},
    {"ml.LinearRegressor", infer_linear_regressor},
    {"ml.SVMRegressor", infer_svm_regressor},
    {"ml.TreeEnsemble ml.TreeEnsembleRegressor", infer_tree_regressor},
    {"ml.ZipMap", infer_zip_map},
};

const OpFamily ops_ml = OP_FAMILY(rules);
