/* Gives two models the same inputs, across renames, casts, layouts and cuts. */
#include "runtime/duet.h"

#include "format/payload.h"
#include "graph/query.h"
#include "runtime/channels.h"

static Status apply_options(Duet *duet)
{
    const RunOptions *options = duet->options;
    bool ours, theirs = false;
    for (size_t i = 0; i < options->dims.count; i++) {
        TRY(feeder_bind(&duet->theirs, options->dims.items[i], &theirs));
        TRY(feeder_bind(&duet->ours, options->dims.items[i], theirs ? &ours : NULL));
    }
    for (size_t i = 0; i < options->arrays.count; i++) {
        TRY(feeder_give_array(&duet->ours, options->arrays.items[i], &ours));
        if (!ours)
            TRY(feeder_give_array(&duet->theirs, options->arrays.items[i], &theirs));
        if (!ours && !theirs)
            return feeder_give_array(&duet->ours, options->arrays.items[i], NULL);
    }
    return STATUS_OK;
}

/* How data gets from the reference's layout to ours, or back. Only the interface has a layout. */
static ChannelMove move_for(const Duet *duet, const Value *value, bool to_ours)
{
    if (!value->input && !value_output(value))
        return CHANNELS_STAY;
    const Fact *ours = facts_of(duet->ours.facts, value);
    const Fact *theirs = facts_of(duet->theirs.facts, pairing_find(&duet->pairing, value));
    return channels_between(&duet->job->scratch, to_ours ? theirs : ours, to_ours ? ours : theirs);
}

void duet_report_layouts(const Duet *duet, ValueList outputs)
{
    ValueArray inputs = duet->ours.model->main->inputs;
    for (size_t i = 0; i < inputs.count + outputs.count; i++) {
        const Value *value = i < inputs.count ? inputs.items[i] : outputs.items[i - inputs.count];
        if (pairing_find(&duet->pairing, value) && move_for(duet, value, true) != CHANNELS_STAY)
            job_notice(duet->job, "'%.*s' has another layout in %s, so its data was transposed",
                       STR_ARG(value->name), duet->their_side.name);
    }
}

static Status hand_over(Duet *duet, Feeder *to, Value *value, const Value *input, Datum datum)
{
    if (!value->input || feeder_fits(to, value, &datum))
        return feeder_give(to, value, datum);
    Arena *scratch = &duet->job->scratch;
    const Value *counterpart = pairing_find(&duet->pairing, input);
    return FAIL(duet->job, STATUS_REFUSED,
                "no data suits input '%.*s', which is %s here and %s in %s; compare with arrays "
                "through --input and --expect",
                STR_ARG(input->name), fact_text(scratch, facts_of(duet->ours.facts, input)).data,
                fact_text(scratch, facts_of(duet->theirs.facts, counterpart)).data,
                duet->their_side.name);
}

/* An input that was frozen has its constant in the reference too. */
static Status feed_frozen_inputs(Duet *duet)
{
    Job *job = duet->job;
    EACH_VALUE (value, duet->ours.model->main) {
        Value *theirs = value_is_constant(value) ? pairing_find(&duet->pairing, value) : NULL;
        if (!theirs || !value_is_required_input(theirs) ||
            id_set_has(&duet->theirs.fed, theirs->id))
            continue;
        const Tensor *constant = value_constant(&job->scratch, value);
        if (!constant)
            continue;
        Tensor copy = {constant->elem, constant->dims};
        StrList strings = {0};
        TRY(copy.elem == ELEM_STRING ? payload_strings(job, &job->scratch, constant, &strings)
                                     : payload_bytes(job, &job->scratch, constant, &copy.bytes));
        copy.strings = strings.items;
        TRY(hand_over(duet, &duet->theirs, theirs, value, datum_of(&copy)));
    }
    return STATUS_OK;
}

/* The reference takes over the sizes that our input has fixed. */
static Status share_sizes(Duet *duet, const Value *input, const Value *counterpart)
{
    const Fact *ours = facts_of(duet->ours.facts, input);
    const Fact *theirs = facts_of(duet->theirs.facts, counterpart);
    if (ours->rank != theirs->rank || move_for(duet, input, true) != CHANNELS_STAY)
        return STATUS_OK;
    int64_t size;
    for (int axis = 0; axis < ours->rank; axis++)
        if (sizes_evaluate(&duet->ours.sizes, ours->dims[axis], PIN_ASKED, &size))
            TRY(sizes_pin(&duet->theirs.sizes, theirs->dims[axis], size, PIN_ASKED));
    return STATUS_OK;
}

/* Whether the input's data comes from our side: given, or beyond the reference to make. */
static bool we_lead(const Duet *duet, const Value *input, const Value *counterpart)
{
    if (id_set_has(&duet->ours.fed, input->id))
        return true;
    if (id_set_has(&duet->theirs.fed, counterpart->id))
        return false;
    if (value_is_required_input(counterpart))
        return !fact_is_typed(facts_of(duet->theirs.facts, counterpart));
    return duet->staging.severed && !value_is_constant(counterpart);
}

/* Settles the inputs that we lead, and lists the others. */
static Status lead(Duet *duet, ValueList *following)
{
    ValueArray inputs = duet->ours.model->main->inputs;
    for (size_t i = 0; i < inputs.count; i++) {
        Value *input = inputs.items[i], *counterpart = pairing_find(&duet->pairing, input);
        if (!counterpart || (input->initializer && !id_set_has(&duet->ours.fed, input->id)))
            continue;
        duet->has_cut_inputs = duet->has_cut_inputs || counterpart->producer;
        if (we_lead(duet, input, counterpart)) {
            Datum datum;
            TRY(feeder_take(&duet->ours, input, &datum));
            TRY(channels_move(&duet->job->scratch, &datum, move_for(duet, input, false)));
            TRY(hand_over(duet, &duet->theirs, counterpart, input, datum));
        } else {
            TRY(share_sizes(duet, input, counterpart));
            TRY(PUSH(&duet->job->scratch, following, input));
        }
    }
    return STATUS_OK;
}

/* Feeds our inputs what their counterparts are fed, or compute. */
static Status follow(Duet *duet, ValueList inputs, Fault *fault)
{
    Arena *scratch = &duet->job->scratch;
    ValueList computed = {0};
    for (size_t i = 0; i < inputs.count; i++) {
        Value *input = inputs.items[i], *counterpart = pairing_find(&duet->pairing, input);
        Datum datum;
        if (value_is_required_input(counterpart)) {
            TRY(feeder_take(&duet->theirs, counterpart, &datum));
            TRY(channels_move(scratch, &datum, move_for(duet, input, true)));
            TRY(hand_over(duet, &duet->ours, input, input, datum));
        } else {
            TRY(PUSH(scratch, &computed, input));
        }
    }
    Datum *data;
    TRY(duet_run_theirs(duet, scratch, computed, &data, fault));
    for (size_t i = 0; i < computed.count; i++)
        TRY(hand_over(duet, &duet->ours, computed.items[i], computed.items[i], data[i]));
    return STATUS_OK;
}

static Status start_feeder(Duet *duet, Side side, Feeder *feeder)
{
    TRY(feeder_start(duet->job, side.model, side.facts, duet->options->runtime.seed, feeder));
    feeder->switches_on = duet->staging.switches_on;
    if (duet->staging.varied)
        sizes_vary(&feeder->sizes, PIN_NONE);
    return STATUS_OK;
}

Status duet_start(Duet *duet, Fault *fault)
{
    TRY(start_feeder(duet, duet->our_side, &duet->ours));
    TRY(start_feeder(duet, duet->their_side, &duet->theirs));
    TRY(apply_options(duet));
    TRY(feed_frozen_inputs(duet));
    TRY(sizes_solve(&duet->ours.sizes, duet->job));
    ValueList following = {0};
    TRY(lead(duet, &following));
    TRY(sizes_solve(&duet->theirs.sizes, duet->job));
    return follow(duet, following, fault);
}

/* Runs the counterparts that are in one graph, since a slice cannot span several. */
static Status run_theirs_in(Duet *duet, Trial trial, ValueList values, const Graph *graph,
                            Datum *data, Fault *fault)
{
    Arena *scratch = &duet->job->scratch;
    PointerMap places = {.arena = scratch};
    for (size_t i = 0; i < values.count; i++) {
        Value *counterpart = pairing_find(&duet->pairing, values.items[i]);
        if (counterpart->graph == graph && !pointer_map_get(&places, counterpart)) {
            TRY(pointer_map_put(&places, counterpart, &data[i]));
            TRY(PUSH(scratch, &trial.wanted, counterpart));
        }
    }
    TrialResult result;
    Status status = feeder_run(&duet->theirs, trial, &result);
    *fault = result.fault;
    if (fault->kind != FAULT_NONE)
        job_add_context(duet->job, "%s does not run, so compare with another model or --expect",
                        duet->their_side.name);
    TRY(status);
    for (size_t i = 0; i < trial.wanted.count; i++)
        *(Datum *)pointer_map_get(&places, trial.wanted.items[i]) = result.outputs[i];
    for (size_t i = 0; i < values.count; i++) {
        const Datum *first =
            pointer_map_get(&places, pairing_find(&duet->pairing, values.items[i]));
        if (first)
            data[i] = *first;
    }
    return STATUS_OK;
}

Status duet_run_theirs(Duet *duet, Arena *arena, ValueList values, Datum **data, Fault *fault)
{
    NEED(*data = NEW_ARRAY(arena, Datum, values.count));
    Trial trial = {&duet->options->runtime, .arena = arena};
    PointerMap done = {.arena = &duet->job->scratch};
    for (size_t i = 0; i < values.count; i++) {
        Graph *graph = pairing_find(&duet->pairing, values.items[i])->graph;
        if (!pointer_map_get(&done, graph)) {
            TRY(pointer_map_put(&done, graph, graph));
            TRY(run_theirs_in(duet, trial, values, graph, *data, fault));
        }
    }
    for (size_t i = 0; i < values.count; i++)
        TRY(channels_move(arena, *data + i, move_for(duet, values.items[i], true)));
    return STATUS_OK;
}

Status duet_run_ours(Duet *duet, Arena *arena, ValueList values, bool whole, Datum **data)
{
    Trial trial = {&duet->options->runtime, .wanted = values, .whole = whole, .arena = arena};
    TrialResult result;
    Status status = feeder_run(&duet->ours, trial, &result);
    if (result.fault.kind != FAULT_NONE)
        job_add_context(duet->job, "in %s", duet->our_side.name);
    *data = result.outputs;
    return status;
}
