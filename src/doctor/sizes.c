/* Pitfalls where a size that can vary meets one that tracing froze, or cannot be known. */
#include "doctor/exam.h"

#include "format/payload.h"

#include <inttypes.h>

enum { LARGEST_UNIFORM_SCAN = 1 << 20 };

static const Fact *input_fact(Exam *exam, const Node *node, size_t index)
{
    return facts_of(exam->facts, node_input(node, index));
}

static bool is_symbolic(Dim dim)
{
    return !dim_is_constant(dim) && dim_is_exact(dim);
}

/* A target such as (1, -1) runs at any batch size, but folds the batch into the other axis. The
 * sign is a stored result that still has the batch. */
static void examine_open_reshape(Exam *exam, Node *node, IntList target)
{
    Str batch = dim_symbol_name(fact_dim(input_fact(exam, node, 0), 0));
    const Type *stored = node_output(node, 0) ? value_stored_type(node_output(node, 0)) : NULL;
    if (!batch.size || target.items[0] <= 0 || !stored || stored->rank < 1 ||
        !str_equal(stored->axes[0].symbol, batch))
        return;
    exam_report_node(exam, node, SEVERITY_WARNING, "frozen-reshape",
                     "its target fixes the first axis at %" PRId64
                     ", so at any other %.*s the rest goes "
                     "into the axis of -1, without an error",
                     target.items[0], STR_ARG(batch));
    Str name = exam_new_name(exam, node, "target");
    Buffer text = {.arena = exam->arena};
    buffer_format(&text, "%s = Constant <value = int64[%zu] {0", exam_text_name(exam, name),
                  target.count);
    for (size_t i = 1; i < target.count; i++)
        buffer_format(&text, ", %" PRId64, target.items[i]);
    buffer_add_text(&text, "}> ()");
    if (!node_int(node, "allowzero", 0))
        exam_offer_input(exam, REPAIR_SAFE, node, 1, buffer_str(&text), name);
}

static void examine_reshape(Exam *exam, Node *node)
{
    IntList target;
    RequirementList needs = facts_requirements(exam->facts, node);
    if (!fact_get_ints(exam->arena, input_fact(exam, node, 1), &target))
        return;
    for (size_t i = 0; i < target.count; i++) {
        if (target.items[i] == -1) {
            examine_open_reshape(exam, node, target);
            return;
        }
    }
    for (size_t i = 0; i < needs.count; i++) {
        Requirement need = needs.items[i];
        if (need.kind != REQUIRE_COUNT || !is_symbolic(need.a) || !dim_is_exact(need.b))
            continue;
        exam_report_node(exam, node, SEVERITY_WARNING, "frozen-reshape",
                         "it reshapes %s to a literal target, which works only while %s = %s",
                         fact_text(exam->arena, input_fact(exam, node, 0)).data,
                         dim_text(exam->arena, need.a).data, dim_text(exam->arena, need.b).data);
        exam_attempt(exam, REPAIR_SAFE, "thaw %s", exam_node(exam, node));
        return;
    }
}

/* ONNX text that computes `name`, the size of an axis as an int64[1]. */
static void write_length(Exam *exam, Buffer *text, const Node *node, const Value *of, int64_t axis,
                         const char *name)
{
    const char *shape = exam_text_name(exam, exam_new_name(exam, node, "shape"));
    const char *index = exam_text_name(exam, exam_new_name(exam, node, "index"));
    buffer_format(text,
                  "%s = Shape(%s) %s = Constant <value = int64[1] {%" PRId64
                  "}> () %s = Gather(%s, %s) ",
                  shape, exam_text_name(exam, of->name), index, axis, name, shape, index);
}

static void examine_top_k(Exam *exam, Node *node)
{
    IntList k;
    const Fact *data = input_fact(exam, node, 0);
    int64_t axis = node_int(node, "axis", -1);
    Dim length = fact_dim(data, axis);
    if (!fact_get_ints(exam->arena, input_fact(exam, node, 1), &k) || k.count != 1 ||
        k.items[0] < 2 || !is_symbolic(length) ||
        dim_at_most(dim_of(k.items[0]), length) == TRUTH_YES)
        return;
    exam_report_node(exam, node, SEVERITY_NOTE, "baked-length",
                     "k is fixed at %" PRId64 " while the axis is %s; a shorter input fails, and a "
                     "longer one is cut off",
                     k.items[0], dim_text(exam->arena, length).data);
    /* Where stands in for Min, which takes integers only from opset 12. */
    Str result = exam_new_name(exam, node, "k");
    const char *size = exam_text_name(exam, exam_new_name(exam, node, "length"));
    const char *shorter = exam_text_name(exam, exam_new_name(exam, node, "shorter"));
    const char *fixed = exam_text_name(exam, node_input(node, 1)->name);
    Buffer text = {.arena = exam->arena};
    write_length(exam, &text, node, node_input(node, 0), axis < 0 ? axis + data->rank : axis, size);
    buffer_format(&text, "%s = Less(%s, %s) %s = Where(%s, %s, %s)", shorter, size, fixed,
                  exam_text_name(exam, result), shorter, size, fixed);
    exam_offer_input(exam, REPAIR_ON_REQUEST, node, 1, buffer_str(&text), result);
}

/* Whether all its elements are the same, as in a mask of ones. */
static bool is_uniform(Exam *exam, const Value *value)
{
    if (node_is(value->producer, "ConstantOfShape"))
        return true;
    const Tensor *tensor = value_constant(exam->arena, value);
    int64_t count = tensor ? tensor_count(tensor) : 0;
    Arena arena = {0};
    double *elements = NULL;
    bool uniform = count > 0 && count <= LARGEST_UNIFORM_SCAN &&
                   payload_doubles(exam->job, &arena, tensor, &elements) == STATUS_OK;
    for (int64_t i = 1; uniform && i < count; i++)
        uniform = elements[i] == elements[0];
    arena_free(&arena);
    return uniform;
}

/* Cuts the constant to the other operand's length, or to 1 so that it broadcasts. `axis` counts
 * from the end. */
static void offer_slice(Exam *exam, Node *node, size_t fixed, const Value *other, int64_t axis)
{
    const Value *constant = node_input(node, fixed);
    Str result = exam_new_name(exam, node, "fitted");
    const char *start = exam_text_name(exam, exam_new_name(exam, node, "start"));
    const char *end = exam_text_name(exam, exam_new_name(exam, node, "length"));
    const char *axes = exam_text_name(exam, exam_new_name(exam, node, "axes"));
    Buffer text = {.arena = exam->arena};
    if (is_uniform(exam, constant))
        buffer_format(&text, "%s = Constant <value = int64[1] {1}> () ", end);
    else
        write_length(exam, &text, node, other, facts_of(exam->facts, other)->rank + axis, end);
    buffer_format(
        &text,
        "%s = Constant <value = int64[1] {0}> () %s = Constant <value = int64[1] {%" PRId64
        "}> () %s = Slice(%s, %s, %s, %s)",
        start, axes, facts_of(exam->facts, constant)->rank + axis, exam_text_name(exam, result),
        exam_text_name(exam, constant->name), start, end, axes);
    if (node_opset(node) >= 10)
        exam_offer_input(exam, REPAIR_ON_REQUEST, node, fixed, buffer_str(&text), result);
}

static bool examine_operands(Exam *exam, Node *node, size_t fixed, size_t varying)
{
    const Fact *constant = input_fact(exam, node, fixed);
    const Fact *other = input_fact(exam, node, varying);
    bool joins = node_is(node, "Concat");
    int64_t joined = node_int(node, "axis", 0);
    for (int axis = -1; fact_is_static(constant) && -axis <= constant->rank && -axis <= other->rank;
         axis--) {
        int64_t size = fact_dim(constant, axis).offset;
        if (!is_symbolic(fact_dim(other, axis)) ||
            (joins ? axis == joined || axis + other->rank == joined : size == 1))
            continue;
        exam_report_node(exam, node, SEVERITY_WARNING, "baked-length",
                         "'%.*s' is %s whatever the inputs, so it fits only while %s = %" PRId64,
                         STR_ARG(node_input(node, fixed)->name),
                         fact_text(exam->arena, constant).data,
                         dim_text(exam->arena, fact_dim(other, axis)).data, size);
        if (!joins)
            offer_slice(exam, node, fixed, node_input(node, varying), axis);
        return true;
    }
    return false;
}

static void examine_broadcast(Exam *exam, Node *node)
{
    enum { OPERANDS_COMPARED = 8 };
    if (!facts_requirements(exam->facts, node).count ||
        !node_is(node, "Add Sub Mul Div Pow Mod Where And Or Xor Equal Less Greater LessOrEqual "
                       "GreaterOrEqual Min Max Sum Mean Concat"))
        return;
    for (size_t fixed = 0; fixed < node->inputs.count && fixed < OPERANDS_COMPARED; fixed++)
        for (size_t varying = 0; varying < node->inputs.count && varying < OPERANDS_COMPARED;
             varying++)
            if (varying != fixed && examine_operands(exam, node, fixed, varying))
                return;
}

static Severity tensorrt_severity(const Exam *exam)
{
    return exam->target.kind == TARGET_TENSORRT ? SEVERITY_ERROR : SEVERITY_WARNING;
}

static void examine_squeeze(Exam *exam, Node *node)
{
    const Fact *data = input_fact(exam, node, 0);
    if (node_input(node, 1) || node_attribute(node, "axes") || data->rank < 0 ||
        fact_is_static(data))
        return;
    Buffer axes = {.arena = exam->arena};
    size_t count = 0;
    for (int i = 0; i < data->rank; i++)
        if (dim_is(data->dims[i], 1))
            buffer_format(&axes, "%s%d", count++ ? "," : "", i);
    exam_report_node(exam, node, tensorrt_severity(exam), "squeeze-without-axes",
                     "it names no axes and its input is %s, so it also drops any free axis that "
                     "happens to be 1",
                     fact_text(exam->arena, data).data);
    /* Where the file states the result's rank, it rules out the sizes at which the repair shows. */
    const Type *stored = node_output(node, 0) ? value_stored_type(node_output(node, 0)) : NULL;
    RepairKind kind =
        stored && stored->rank == data->rank - (int)count ? REPAIR_SAFE : REPAIR_ON_REQUEST;
    if (!count) {
        exam_attempt(exam, REPAIR_MANUAL, "delete %s", exam_node(exam, node));
    } else if (node_opset(node) < 13) {
        exam_offer(exam, kind, "attr %s axes=%s", exam_node(exam, node), buffer_str(&axes).data);
    } else {
        Str name = exam_new_name(exam, node, "axes");
        Str text = str_format(exam->arena, "%s = Constant <value = int64[%zu] {%s}> ()",
                              exam_text_name(exam, name), count, buffer_str(&axes).data);
        exam_offer_input(exam, kind, node, 1, text, name);
    }
}

/* For a condition of the form SYMBOL == N, as squeeze(dim) exports, gives "SYMBOL=N". */
static Str deciding_binding(Exam *exam, const Node *node)
{
    const Node *test = node_input(node, 0) ? node_input(node, 0)->producer : NULL;
    if (node_is(test, "Cast") && node_input(test, 0))
        test = node_input(test, 0)->producer;
    for (size_t side = 0; node_is(test, "Equal") && side < 2; side++) {
        const Fact *size = input_fact(exam, test, side);
        IntList wanted;
        if (size->elements && size->count == 1 && dim_symbol_name(size->elements[0].dim).size &&
            fact_get_ints(exam->arena, input_fact(exam, test, !side), &wanted) && wanted.count == 1)
            return str_format(exam->arena, "%.*s=%" PRId64,
                              STR_ARG(dim_symbol_name(size->elements[0].dim)), wanted.items[0]);
    }
    return STR("");
}

static int output_rank(Exam *exam, const Graph *graph, size_t index)
{
    const Value *value = graph->outputs.items[index].use.value;
    int rank = facts_of(exam->facts, value)->rank;
    const Type *stored = graph->outputs.items[index].declaration->type;
    return rank < 0 && stored && stored->kind == TYPE_TENSOR ? stored->rank : rank;
}

static void examine_if(Exam *exam, Node *node)
{
    const Graph *one = node_subgraph(node, 0);
    const Graph *other = node_subgraph(node, 1);
    for (size_t i = 0; other && i < one->outputs.count && i < other->outputs.count; i++) {
        int a = output_rank(exam, one, i);
        int b = output_rank(exam, other, i);
        if (a == b || a < 0 || b < 0)
            continue;
        exam_report_node(exam, node, tensorrt_severity(exam), "branch-rank",
                         "output %zu has rank %d in one branch and %d in the other", i, a, b);
        IntList condition;
        Str binding = deciding_binding(exam, node);
        if (fact_get_ints(exam->arena, input_fact(exam, node, 0), &condition))
            exam_offer(exam, REPAIR_ON_REQUEST, "simplify");
        else if (binding.size)
            exam_offer(exam, REPAIR_ON_REQUEST, "dim %s\nsimplify", exam_word(exam, binding));
        return;
    }
}

/* Sizes that depend on the data are no fault; those behind an operator without a rule are. */
static void examine_knowledge(Exam *exam, Node *node)
{
    for (size_t i = 0; i < node->outputs.count; i++) {
        const Value *output = node_output(node, i);
        Cause cause = fact_cause(facts_of(exam->facts, output));
        if (!output || cause.node != node->id || !output->first_use ||
            (cause.kind != CAUSE_OPERATOR && cause.kind != CAUSE_LIMIT))
            continue;
        exam_report_node(exam, node, SEVERITY_NOTE, "unknown-shape",
                         "shape inference stops here, so '%.*s' is just %s; declare it with "
                         "`signature` or `type`",
                         STR_ARG(output->name),
                         fact_text(exam->arena, facts_of(exam->facts, output)).data);
        exam_attempt(exam, REPAIR_ON_REQUEST, "lower %s", exam_node(exam, node));
        if (node->graph == exam->model->main)
            exam_offer(exam, REPAIR_MANUAL, "probe %s --apply", exam_word(exam, output->name));
        return;
    }
}

void examine_sizes(Exam *exam, Node *node)
{
    if (node_is(node, "Reshape"))
        examine_reshape(exam, node);
    else if (node_is(node, "TopK"))
        examine_top_k(exam, node);
    else if (node_is(node, "Squeeze"))
        examine_squeeze(exam, node);
    else if (node_is(node, "If"))
        examine_if(exam, node);
    else
        examine_broadcast(exam, node);
    examine_knowledge(exam, node);
}
