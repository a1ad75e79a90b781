/* Pairs the values of two models by id, name or place. */
#include "runtime/pairing.h"

#include "graph/names.h"
#include "graph/query.h"

static Value *defined_as(const Model *model, Str name)
{
    Value *value = graph_find_value(model->main, name);
    return value && value_is_defined(value) ? value : NULL;
}

static Value *as_opened(const Pairing *pairing, const Value *value)
{
    Value *old = pairing->original ? model_value(pairing->original, value->id) : NULL;
    return old && value_is_defined(old) && !graph_root(old->graph)->function ? old : NULL;
}

static Value *required_input(const Graph *graph, size_t place)
{
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (value_is_required_input(graph->inputs.items[i]) && place-- == 0)
            return graph->inputs.items[i];
    return NULL;
}

static Value *in_the_same_place(const Graph *ours, const Graph *theirs, const Value *value)
{
    for (size_t i = 0; value->input && required_input(ours, i); i++)
        if (required_input(ours, i) == value)
            return required_input(theirs, i);
    const Output *output = value_output(value);
    if (!output || ours->outputs.count != theirs->outputs.count)
        return NULL;
    return theirs->outputs.items[output - ours->outputs.items].use.value;
}

Value *pairing_find(const Pairing *pairing, const Value *value)
{
    Value *old = as_opened(pairing, value);
    if (old && pairing->reference == pairing->original)
        return old;
    Value *namesake = defined_as(pairing->reference, value->name);
    if (namesake || pairing->reference == pairing->original)
        return namesake;
    if (old && (namesake = defined_as(pairing->reference, old->name)))
        return namesake;
    Value *placed = in_the_same_place(pairing->model->main, pairing->reference->main, value);
    return placed && !defined_as(pairing->model, placed->name) ? placed : NULL;
}

bool pairing_is_reversed(const Pairing *pairing)
{
    if (pairing->reference == pairing->original)
        return false;
    const Graph *theirs = pairing->reference->main;
    for (size_t i = 0; i < theirs->inputs.count; i++) {
        const Value *ours = defined_as(pairing->model, theirs->inputs.items[i]->name);
        if (ours && ours->producer && value_is_required_input(theirs->inputs.items[i]) &&
            !value_is_constant(ours))
            return true;
    }
    const Graph *main = pairing->model->main;
    for (size_t i = 0; i < main->outputs.count; i++)
        if (main->outputs.items[i].use.value &&
            pairing_find(pairing, main->outputs.items[i].use.value))
            return false;
    return true;
}

static bool is_only_returned(const Value *value)
{
    EACH_USE (use, value)
        if (use->node)
            return false;
    return true;
}

bool pairing_is_cut(const Pairing *pairing)
{
    const Graph *main = pairing->model->main;
    for (size_t i = 0; i < main->inputs.count; i++) {
        const Value *theirs = pairing_find(pairing, main->inputs.items[i]);
        if (theirs && theirs->producer)
            return true;
    }
    for (size_t i = 0; i < main->outputs.count; i++) {
        const Value *ours = main->outputs.items[i].use.value;
        const Value *theirs = ours && is_only_returned(ours) ? pairing_find(pairing, ours) : NULL;
        if (theirs && !value_output(theirs))
            return true;
    }
    return false;
}

Status outputs_not_among(const Model *model, const IdSet *ids, ValueList *outputs)
{
    for (size_t i = 0; i < model->main->outputs.count; i++) {
        Value *value = model->main->outputs.items[i].use.value;
        if (value && !id_set_has(ids, value->id))
            TRY(PUSH(ids->arena, outputs, value));
    }
    return STATUS_OK;
}

Status pairing_list_unpaired(Arena *arena, const Pairing *pairing, const Model *side,
                             ValueList *unpaired)
{
    const Graph *main = pairing->model->main;
    IdSet paired = {.arena = arena};
    for (size_t i = 0; i < main->outputs.count; i++) {
        const Value *value = main->outputs.items[i].use.value;
        const Value *counterpart = value ? pairing_find(pairing, value) : NULL;
        if (counterpart)
            TRY(id_set_add(&paired, (side == pairing->model ? value : counterpart)->id));
    }
    *unpaired = (ValueList){0};
    return outputs_not_among(side, &paired, unpaired);
}

bool pairing_was_output(const Model *original, const Value *value, bool shares_ids)
{
    const Value *namesake = defined_as(original, value->name);
    const Value *same = shares_ids ? model_value(original, value->id) : NULL;
    return (namesake && value_output(namesake)) || (same && value_output(same));
}
