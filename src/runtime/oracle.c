/* Runs a candidate of a reduction. */
#include "runtime/oracle.h"

#include "base/file.h"
#include "base/words.h"
#include "format/save.h"
#include "graph/query.h"
#include "runtime/blame.h"
#include "runtime/child.h"
#include "runtime/folder.h"

#include <string.h>

enum { SHELL_CANNOT_RUN = 126, SHELL_NOT_FOUND = 127 };

static Status describe_end(Oracle *oracle, const Child *child, Symptom *symptom)
{
    Arena *scratch = &oracle->job->scratch;
    Str words = child_last_words(child);
    if (child->exit_status == SHELL_CANNOT_RUN || child->exit_status == SHELL_NOT_FOUND)
        return FAIL(oracle->job, STATUS_USAGE, "the command of --check cannot be run: %.*s",
                    STR_ARG(words));
    if (child->timed_out)
        symptom->signature = STR("does not finish in time");
    else if (child->signal)
        symptom->signature = str_format(scratch, "is killed by signal %d", child->signal);
    else if (child->exit_status)
        symptom->signature = str_format(scratch, "exits with %d", child->exit_status);
    symptom->message = str_format(scratch, "the command %.*s%s%.*s", STR_ARG(symptom->signature),
                                  words.size ? ": " : "", STR_ARG(words));
    return STATUS_OK;
}

/* Whether the command just starts a script, as in `python check.py`, and forgets to pass $1 on. */
static bool forgets_the_path(Arena *scratch, const char *command)
{
    if (strpbrk(command, "$;&|<>()#\n"))
        return false;
    for (Str rest = str_from(command), word; str_next(&rest, ' ', &word);) {
        const char *path = str_copy(scratch, word).data;
        if (path && path_exists(path))
            return true;
    }
    return false;
}

static Status ask_command(Oracle *oracle, Symptom *symptom)
{
    Job *job = oracle->job;
    if (!oracle->folder)
        TRY(temporary_folder_make(job, &oracle->folder));
    const char *path = path_join(job, oracle->folder, STR("candidate.onnx"));
    NEED(path);
    TRY(model_save(job, oracle->model, path, (SaveOptions){0}, NULL));
    const char *command = oracle->command;
    if (forgets_the_path(&job->scratch, command))
        command = str_format(&job->scratch, "%s \"$1\"", command).data;
    NEED(!job->scratch.failed);
    Child child = {job, oracle->options->runtime.timeout, "running the check"};
    TRY(child_start(&child, "/bin/sh", (const char *[]){"sh", "-c", command, "sh", path, NULL},
                    -1));
    Status status = child_wait_for_end(&child);
    if (status == STATUS_OK || child.timed_out)
        status = describe_end(oracle, &child, symptom);
    child_stop(&child);
    return status;
}

static Status remember_sizes(Oracle *oracle, const Sizes *sizes)
{
    Arena *scratch = &oracle->job->scratch;
    ValueList values = oracle->model->values_by_id;
    NEED(oracle->shapes.items = NEW_ARRAY(scratch, IntList, values.count));
    oracle->shapes.count = values.count;
    for (size_t id = 1; id < values.count; id++) {
        const Fact *fact = facts_of(oracle->facts, model_value(oracle->model, id));
        for (int axis = 0; axis < fact->rank; axis++) {
            int64_t size;
            bool known = sizes_evaluate(sizes, fact->dims[axis], PIN_NONE, &size);
            TRY(PUSH(scratch, &oracle->shapes.items[id], known ? size : -1));
        }
    }
    return STATUS_OK;
}

/* A cut's inputs get the sizes that they had in the whole, and what is left of the given arrays. */
static Status open_feeder_for_cut(Oracle *oracle, Job *job, Feeder *feeder)
{
    const RunOptions *options = oracle->options;
    TRY(feeder_start(job, oracle->model, oracle->facts, options->runtime.seed, feeder));
    bool found;
    for (size_t i = 0; i < options->arrays.count; i++)
        TRY(feeder_give_array(feeder, options->arrays.items[i], &found));
    ValueArray inputs = oracle->model->main->inputs;
    for (size_t i = 0; i < inputs.count; i++) {
        uint32_t id = inputs.items[i]->id;
        IntList shape = id < oracle->shapes.count ? oracle->shapes.items[id] : (IntList){0};
        const Fact *fact = facts_of(oracle->facts, inputs.items[i]);
        for (size_t axis = 0; axis < shape.count && shape.count == (size_t)fact->rank; axis++)
            if (shape.items[axis] >= 0)
                TRY(sizes_pin(&feeder->sizes, fact->dims[axis], shape.items[axis], PIN_ASKED));
    }
    return sizes_solve(&feeder->sizes, job);
}

static Str dims_option(Arena *arena, const Sizes *sizes)
{
    Buffer text = {.arena = arena};
    for (size_t i = 0; i < sizes->items.count; i++) {
        const Size *size = sizes->items.items[i];
        Str symbol = dim_symbol_name(size->leaf);
        if (!symbol.size)
            continue;
        buffer_add_text(&text, text.size ? " " : "--dim ");
        words_quote(&text, str_format(arena, "%.*s=%lld", STR_ARG(symbol), (long long)size->size));
    }
    return buffer_str(&text);
}

/* The wording keeps two faults apart. Numbers and what stands in brackets do not, since
 * they tell of the data and of the node's neighbours. */
static Str signature_of(Arena *arena, const Fault *fault)
{
    Buffer text = {.arena = arena};
    buffer_format(&text, "%d ", (int)fault->kind);
    size_t depth = 0;
    Str cause = blame_cause(fault->detail);
    for (size_t i = 0; i < cause.size; i++) {
        char letter = cause.data[i];
        if (letter == '(' || letter == '{')
            depth++;
        else if (depth && (letter == ')' || letter == '}'))
            depth--;
        else if (!depth && !strchr("-0123456789", letter))
            buffer_add_char(&text, letter);
    }
    return buffer_str(&text);
}

/* `work` holds the inputs and outputs, which must not pile up over hundreds of runs. */
static Status ask_runtime(Oracle *oracle, Job *work, Symptom *symptom)
{
    Feeder feeder;
    if (oracle->shapes.count) {
        TRY(open_feeder_for_cut(oracle, work, &feeder));
    } else {
        TRY(feeder_open(work, oracle->model, oracle->facts, oracle->options, &feeder));
        TRY(remember_sizes(oracle, &feeder.sizes));
    }
    Trial trial = {&oracle->options->runtime, .whole = true,
                   .style = {.optimize = true, .spread_only = true}};
    TRY(trial_outputs(&work->scratch, oracle->model, &trial.wanted));
    TrialResult result;
    Status status = feeder_run(&feeder, trial, &result);
    if (result.fault.kind == FAULT_NONE)
        return status;
    Arena *scratch = &oracle->job->scratch;
    *symptom = (Symptom){signature_of(scratch, &result.fault),
                         str_copy(scratch, str_from(work->message)), result.fault.node};
    symptom->needs_data = result.fault.kind != FAULT_LOAD;
    if (symptom->needs_data)
        symptom->dims = dims_option(scratch, &feeder.sizes);
    return STATUS_OK;
}

Status oracle_ask(Oracle *oracle, Symptom *symptom)
{
    *symptom = (Symptom){0};
    if (oracle->command)
        return ask_command(oracle, symptom);
    Job work = {.progress = oracle->job->progress};
    Status status = ask_runtime(oracle, &work, symptom);
    if (status != STATUS_OK)
        job_set_message(oracle->job, "%s", job_message(&work, status));
    job_clear(&work);
    return status;
}

bool symptom_repeats(const Symptom *symptom, const Symptom *earlier)
{
    return str_equal(symptom->signature, earlier->signature) &&
           (!symptom->node || !earlier->node || symptom->node == earlier->node);
}

void oracle_close(Oracle *oracle)
{
    temporary_folder_remove(oracle->folder);
}
