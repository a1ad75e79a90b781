/* Runs the checks, and records their findings and repairs. */
#include "doctor/exam.h"

#include "base/words.h"

void exam_adopt(Exam *exam, Problem problem)
{
    (void)PUSH(exam->arena, &exam->findings, (Finding){.problem = problem});
}

static void PRINTF_LIKE(4, 0)
    report(Exam *exam, Problem problem, Str subject, const char *format, va_list arguments)
{
    Str text = str_vformat(exam->arena, format, arguments);
    problem.message =
        str_join(exam->arena, LIST_OF(StrList, Str, subject, text), subject.size ? ": " : "");
    exam_adopt(exam, problem);
}

void exam_report_model(Exam *exam, Severity severity, const char *id, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(exam, (Problem){id, severity}, STR(""), format, arguments);
    va_end(arguments);
}

void exam_report_node(Exam *exam, Node *node, Severity severity, const char *id, const char *format,
                      ...)
{
    Str op = operator_label(exam->arena, node->kind);
    Str name = node_label(exam->arena, node);
    va_list arguments;
    va_start(arguments, format);
    report(exam, (Problem){id, severity, node},
           str_format(exam->arena, "%.*s node '%.*s'", STR_ARG(op), STR_ARG(name)), format,
           arguments);
    va_end(arguments);
}

void exam_report_value(Exam *exam, Value *value, Severity severity, const char *id,
                       const char *format, ...)
{
    Node *near = value->producer;
    for (const Use *use = value->first_use; use && !near; use = use->next)
        near = use->node;
    const char *role = value->initializer ? "initializer" : value->input ? "input" : "value";
    va_list arguments;
    va_start(arguments, format);
    report(exam, (Problem){id, severity, near, value},
           str_format(exam->arena, "%s '%.*s'", role, STR_ARG(value->name)), format, arguments);
    va_end(arguments);
}

static void add_repair(Exam *exam, Repair repair)
{
    if (exam->findings.count)
        (void)PUSH(exam->arena, &exam->findings.items[exam->findings.count - 1].repairs, repair);
}

void exam_offer(Exam *exam, RepairKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_repair(exam, (Repair){kind, str_vformat(exam->arena, format, arguments), false});
    va_end(arguments);
}

void exam_attempt(Exam *exam, RepairKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_repair(exam, (Repair){kind, str_vformat(exam->arena, format, arguments), true});
    va_end(arguments);
}

void exam_offer_input(Exam *exam, RepairKind kind, Node *node, size_t index, Str nodes, Str result)
{
    /* Adding nodes moves no name, but it does move the positions that `at:` counts. */
    const char *word = exam_node(exam, node);
    if (str_starts_with(str_from(word), STR("at:")))
        return;
    const char *scope = exam_scope(exam, node->graph);
    exam_attempt(exam, kind, "add %s%s\nconnect %s %zu %s%s", exam_word(exam, nodes), scope, word,
                 index, exam_word(exam, result), scope);
}

const char *exam_word(Exam *exam, Str text)
{
    return words_quoted(exam->arena, text).data;
}

const char *exam_node(Exam *exam, const Node *node)
{
    return exam_word(exam, selector_for_node(exam->arena, node));
}

const char *exam_scope(Exam *exam, const Graph *graph)
{
    if (graph == exam->model->main)
        return "";
    return str_format(exam->arena, " --in %s", exam_word(exam, graph_scope(exam->arena, graph)))
        .data;
}

const char *exam_text_name(Exam *exam, Str name)
{
    Buffer text = {.arena = exam->arena};
    name_write(&text, name);
    return buffer_str(&text).data;
}

Str exam_new_name(Exam *exam, const Node *node, const char *role)
{
    Str stem = node_output(node, 0) ? node_output(node, 0)->name : node->kind->op;
    Str name = graph_fresh_value_name(node->graph,
                                      str_format(exam->arena, "%.*s_%s", STR_ARG(stem), role));
    exam->arena->failed |= !name.data;
    return name;
}

const Fact *exam_input_fact(const Exam *exam, const Node *node, size_t index)
{
    return facts_of(exam->facts, node_input(node, index));
}

static Status run_checks(Exam *exam)
{
    ProblemList problems = {0};
    GraphList graphs = {0};
    TRY(check_model(exam->job, exam->model, exam->facts, &problems));
    TRY(model_collect_graphs(exam->arena, exam->model, &graphs));
    examine_versions(exam);
    for (size_t i = 0; i < problems.count; i++)
        examine_problem(exam, problems.items[i]);
    examine_interface(exam);
    for (size_t i = 0; i < graphs.count; i++)
        examine_stored_sizes(exam, graphs.items[i]);
    EACH_MODEL_NODE (node, exam->model) {
        if (!facts_never_runs(exam->facts, node->graph)) {
            examine_sizes(exam, node);
            examine_ranks(exam, node);
            examine_numbers(exam, node);
        }
        if (exam->target.kind == TARGET_TENSORRT)
            examine_for_tensorrt(exam, node);
    }
    examine_doubles(exam);
    examine_unused(exam, graphs);
    return exam->arena->failed ? STATUS_NO_MEMORY : STATUS_OK;
}

Status doctor_examine(Job *job, const Patient *patient, FindingList *findings)
{
    Exam exam = {.job = job,
                 .arena = &job->scratch,
                 .model = patient->model,
                 .facts = patient->facts,
                 .path = patient->path,
                 .target = patient->target,
                 .data_files.arena = &job->scratch};
    TRY(run_checks(&exam));
    *findings = (FindingList){0};
    for (Severity severity = SEVERITY_ERROR; severity <= SEVERITY_NOTE; severity++)
        for (size_t i = 0; i < exam.findings.count; i++)
            if (exam.findings.items[i].problem.severity == severity)
                TRY(PUSH(exam.arena, findings, exam.findings.items[i]));
    return STATUS_OK;
}
