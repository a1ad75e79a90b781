/* Finds an operator's rule, and carries the elements of small tensors through its evaluator. */
#include "shape/ops/families.h"

#include "graph/query.h"

#include <string.h>

static const OpFamily *const families[] = {
    &ops_arithmetic, &ops_reshape,         &ops_generate,  &ops_arrange,
    &ops_unary,      &ops_index,           &ops_slice,     &ops_matmul,
    &ops_normalize,  &ops_reduce,          &ops_pad,       &ops_convolution,
    &ops_pool,       &ops_quantize,        &ops_resize,    &ops_search,
    &ops_attention,  &ops_attention_fused, &ops_recurrent, &ops_einsum,
    &ops_signal,     &ops_strings,         &ops_training,  &ops_ml,
    &ops_control,    &ops_sequence,
};

static const char *domain_prefix(Str domain)
{
    static const char *const prefixes[][2] = {
        {"com.microsoft", "ms."},        {"ai.onnx.ml", "ml."},
        {"ai.onnx.preview", "preview."}, {"ai.onnx.preview.training", "training."},
        {"org.pytorch.aten", "aten."},   {"aten", "aten."},
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (str_is(domain, prefixes[i][0]))
            return prefixes[i][1];
    }
    return domain_is_default(domain) ? "" : NULL;
}

const OpRule *ops_find(const Operator *kind)
{
    char text[64];
    const char *prefix = domain_prefix(kind->domain);
    if (!prefix || !kind->op.size || str_contains(kind->op, STR(".")))
        return NULL;
    Str name = {text, strlen(prefix) + kind->op.size};
    if (name.size > sizeof text)
        return NULL;
    memcpy(text, prefix, name.size - kind->op.size);
    memcpy(text + strlen(prefix), kind->op.data, kind->op.size);

    for (size_t i = 0; i < COUNT_OF(families); i++) {
        for (size_t j = 0; j < families[i]->count; j++) {
            if (str_is_one_of(name, families[i]->rules[j].names))
                return &families[i]->rules[j];
        }
    }
    return NULL;
}

bool ops_evaluate(Eval *eval, const OpRule *op)
{
    if (!op->evaluate || !eval->output_count || !eval->outputs[0].items)
        return false;
    size_t total = 0;
    for (size_t i = 0; i < eval->output_count; i++)
        total += eval->outputs[i].count;
    eval->kernel = op->kernel;
    if (total && !op->evaluate(eval))
        return false;
    for (size_t i = 0; i < eval->output_count; i++) {
        if (eval->outputs[i].spoiled)
            return false;
    }
    return true;
}

static bool inputs_have_elements(const Rule *rule, const OpRule *op)
{
    size_t known = 0, unknown = 0;
    for (size_t i = 0; i < rule->input_count; i++) {
        const Fact *input = rule_input(rule, i);
        if (input->elements)
            known++;
        else if (rule_has_input(rule, i) && !dim_is(fact_size(input), 0))
            unknown++;
    }
    return known && (!unknown || (op->flags & OP_PARTIAL));
}

static bool prepare_outputs(Rule *rule, Array *outputs)
{
    for (size_t i = 0; i < rule->output_count; i++) {
        if (!node_output(rule->node, i))
            continue;
        if (!array_describe(rule->arena, rule_output(rule, i), true, &outputs[i]) ||
            outputs[i].count > FACT_MAX_ELEMENTS || !array_allocate(rule->arena, &outputs[i]))
            return false;
    }
    return true;
}

static bool prepare_inputs(Rule *rule, Array *inputs)
{
    for (size_t i = 0; i < rule->input_count; i++) {
        if (!rule_has_input(rule, i))
            continue;
        size_t count = 0;
        if (!array_describe(rule->arena, rule_input(rule, i), true, &inputs[i]) ||
            inputs[i].count > FACT_MAX_ELEMENTS)
            return false;
        if (rule_input(rule, i)->elements)
            inputs[i].items = (void *)rule_input_elements(rule, i, &count);
    }
    return true;
}

static void propagate_elements(Rule *rule, const OpRule *op)
{
    Array *inputs = NEW_ARRAY(rule->arena, Array, rule->input_count);
    Array *outputs = NEW_ARRAY(rule->arena, Array, rule->output_count);
    if (!inputs || !outputs || !prepare_outputs(rule, outputs) || !prepare_inputs(rule, inputs))
        return;
    Eval eval = {.node = rule->node,
                 .rule = rule,
                 .opset = rule->opset,
                 .arena = rule->arena,
                 .inputs = inputs,
                 .input_count = rule->input_count,
                 .outputs = outputs,
                 .output_count = rule->output_count};
    if (!ops_evaluate(&eval, op))
        return;
    for (size_t i = 0; i < rule->output_count; i++) {
        if (outputs[i].items)
            rule_set_elements(rule, i, outputs[i].items, outputs[i].count);
    }
}

void ops_apply(Rule *rule, const OpRule *op)
{
    op->infer(rule);
    if (rule->failed || !op->evaluate || (op->flags & OP_APPROXIMATE))
        return;
    const Fact *output = rule_output(rule, 0);
    if (fact_is_static(output) && !output->elements && inputs_have_elements(rule, op))
        propagate_elements(rule, op);
}
