/* Keeps the facts current: marks what the journal touched, infers those nodes in order, and goes on
 * to their users only where a fact changed. */
#include "shape/engine.h"

#include "graph/journal.h"
#include "graph/query.h"

#include <stdlib.h>
#include <string.h>

enum { NODES_PER_PROGRESS_REPORT = 4096 };

Facts *facts_new(Model *model)
{
    Facts *facts = calloc(1, sizeof *facts);
    DimPool *pool = dim_pool_new();
    if (!facts || !pool) {
        free(facts);
        dim_pool_free(pool);
        return NULL;
    }
    facts->model = model;
    facts->pool = pool;
    return facts;
}

void facts_free(Facts *facts)
{
    if (!facts)
        return;
    intern_clear(&facts->facts);
    intern_clear(&facts->reports);
    intern_clear(&facts->calls);
    arena_free(&facts->arena);
    arena_free(&facts->scratch);
    dim_pool_free(facts->pool);
    free(facts->values);
    free(facts->nodes);
    free(facts);
}

static const ValueSlot *slot_of(const Facts *facts, const Value *value)
{
    static const ValueSlot none = {0};
    return value && value->graph && value->id < facts->value_capacity ? &facts->values[value->id]
                                                                      : &none;
}

static const Fact *or_nothing(const Fact *fact)
{
    return fact ? fact : fact_nothing();
}

const Fact *facts_of(const Facts *facts, const Value *value)
{
    return or_nothing(slot_of(facts, value)->fact);
}

const Fact *facts_derived(const Facts *facts, const Value *value)
{
    return or_nothing(slot_of(facts, value)->derived);
}

DimPool *facts_pool(const Facts *facts)
{
    return facts->pool;
}

/* Marks the node and those that hold it. An owner stays marked while its subgraphs are inferred. */
static void mark(Facts *facts, Node *node)
{
    for (; node && node->graph && !facts->nodes[node->id].dirty; node = node->graph->owner) {
        facts->nodes[node->id].dirty = true;
        if (node->graph == facts->model->main &&
            queue_push(&facts->arena, &facts->queue, node) != STATUS_OK)
            facts->out_of_memory = true;
    }
}

void engine_mark_users(Facts *facts, const Value *value)
{
    if (facts->is_afresh || facts->frame)
        return;
    EACH_USE (use, value)
        mark(facts, use->node ? use->node : use_graph(use)->owner);
}

static void note_change(Facts *facts, const Value *value)
{
    ValueSlot *slot = &facts->values[value->id];
    if (!facts->checkpoint)
        return;
    if (slot->checkpoint != facts->checkpoint) {
        slot->checkpoint = facts->checkpoint;
        slot->before = slot->fact;
        slot->queued = false;
    }
    if (!slot->queued && PUSH(&facts->arena, &facts->changed, (Value *)value) != STATUS_OK)
        facts->out_of_memory = true;
    slot->queued = true;
}

void engine_set(Facts *facts, const Value *value, const Fact *derived)
{
    ValueSlot *slot = &facts->values[value->id];
    const Fact *fact = engine_fill_gaps(facts, value, derived);
    if (fact != slot->fact || derived != slot->derived)
        note_change(facts, value);
    if (fact != slot->fact)
        engine_mark_users(facts, value);
    slot->fact = fact;
    slot->derived = derived;
}

static Status evaluate(Facts *facts, Arena *arena, const Node *node, size_t done)
{
    engine_evaluate(facts, arena, node);
    facts->nodes[node->id].dirty = false;
    facts->out_of_memory |= arena->failed;
    arena_reset(arena);
    NEED(!facts->out_of_memory);
    if (facts->depth || (done + 1) % NODES_PER_PROGRESS_REPORT)
        return STATUS_OK;
    return job_progress(facts->job, "inferring shapes", done, node->graph->node_count);
}

static Status run_disordered(Facts *facts, Arena *arena, const Graph *graph)
{
    Arena order_arena = {0};
    NodeList nodes = {0};
    Status status = engine_order(facts, &order_arena, graph, &nodes);
    for (size_t i = 0; status == STATUS_OK && i < nodes.count; i++)
        status = evaluate(facts, arena, nodes.items[i], i);
    arena_free(&order_arena);
    return status;
}

static Status run_nodes(Facts *facts, Arena *arena, const Graph *graph)
{
    if (facts->is_disordered)
        return run_disordered(facts, arena, graph);
    size_t done = 0;
    EACH_NODE (node, graph)
        if (facts->is_afresh || facts->frame || facts->nodes[node->id].dirty)
            TRY(evaluate(facts, arena, node, done++));
    return STATUS_OK;
}

void engine_run_graph(Facts *facts, const Graph *graph)
{
    Arena arena = {0};
    facts->depth++;
    facts->out_of_memory |= run_nodes(facts, &arena, graph) != STATUS_OK;
    facts->depth--;
    arena_free(&arena);
}

static bool is_source(const Value *value)
{
    return !value->producer && (!value->input || value->graph == value->graph->model->main);
}

static bool uses_are_disordered(const Value *value)
{
    EACH_USE (use, value)
        if (use_is_disordered(use))
            return true;
    return false;
}

static Status update_afresh(Facts *facts)
{
    Model *model = facts->model;
    bool symbols_changed = false;
    TRY(engine_read_symbols(facts, &symbols_changed));
    memset(facts->dispatches, 0, sizeof facts->dispatches);
    intern_clear(&facts->calls);
    for (size_t id = 0; facts->queue.capacity && id < facts->node_capacity; id++)
        facts->nodes[id].dirty = false;
    facts->is_afresh = facts->calls_changed = true;
    facts->is_disordered = false;
    for (size_t id = 1; id < model->values_by_id.count; id++) {
        const Value *value = model->values_by_id.items[id];
        if (!value || !value->graph)
            continue;
        facts->is_disordered = facts->is_disordered || uses_are_disordered(value);
        /* What a node on a cycle reads must not depend on an earlier update. */
        note_change(facts, value);
        facts->values[id].fact = NULL;
        if (is_source(value))
            engine_set_source(facts, value);
    }
    return run_nodes(facts, &facts->scratch, model->main);
}

/* What the touched objects call for, beyond inferring the nodes that they marked. */
typedef struct {
    bool afresh;
    bool calls;
} Needs;

static void take_one_node(Facts *facts, Node *node, Needs *needs)
{
    mark(facts, node);
    for (size_t i = 0; i < node->inputs.count; i++)
        needs->afresh |= use_is_disordered(&node->inputs.items[i]);
    for (size_t i = 0; i < node->outputs.count; i++)
        needs->afresh |= node->outputs.items[i] && uses_are_disordered(node->outputs.items[i]);
}

static void take_graph(Facts *facts, const Graph *graph, Needs *needs)
{
    if (graph->owner && !graph->owner->graph)
        return;
    mark(facts, graph->owner);
    needs->calls |= graph_root(graph)->function != NULL;
    for (size_t i = 0; graph->owner && i < graph->outputs.count; i++)
        needs->afresh |= use_is_disordered(&graph->outputs.items[i].use);
}

/* A node with subgraphs may have moved past what they capture. */
static void take_node(Facts *facts, Node *node, Needs *needs)
{
    take_one_node(facts, node, needs);
    const Graph *subgraph;
    for (size_t i = 0; (subgraph = node_subgraph(node, i)); i++) {
        take_graph(facts, subgraph, needs);
        EACH_NODE (inner, subgraph)
            take_node(facts, inner, needs);
    }
}

static void take_value(Facts *facts, const Value *value, Needs *needs)
{
    needs->afresh |= uses_are_disordered(value);
    needs->calls |= graph_root(value->graph)->function != NULL;
    if (is_source(value))
        engine_set_source(facts, value);
    else
        mark(facts, value->producer ? value->producer : value->graph->owner);
    /* Rules read large constants themselves, so those can change while their facts do not. */
    if (!value->producer)
        engine_mark_users(facts, value);
}

static Status take_touched(Facts *facts, Needs *needs)
{
    Model *model = facts->model;
    bool inputs_touched = false;
    for (Node *node; (node = model_take_touched_node(model));) {
        if (node->graph && !needs->afresh) {
            needs->calls |= graph_root(node->graph)->function != NULL;
            take_node(facts, node, needs);
        }
        /* A call that is gone no longer counts toward the facts inside its function. */
        facts->calls_changed |= facts->nodes[node->id].was_call;
    }
    for (const Value *value; (value = model_take_touched_value(model));) {
        inputs_touched |= value->input && value->graph == model->main;
        if (value->graph && !needs->afresh)
            take_value(facts, value, needs);
    }
    for (const Graph *graph; (graph = model_take_touched_graph(model));) {
        inputs_touched |= graph == model->main;
        if (!needs->afresh)
            take_graph(facts, graph, needs);
    }
    return inputs_touched && !needs->afresh ? engine_read_symbols(facts, &needs->afresh)
                                            : STATUS_OK;
}

static Status update_marked(Facts *facts, bool functions_changed)
{
    if (functions_changed) {
        intern_clear(&facts->calls);
        facts->calls_changed = true;
        EACH_NODE_DEEP (node, facts->model->main)
            if (engine_dispatch(facts, node)->function)
                mark(facts, node);
    }
    size_t done = 0;
    for (const Node *node; (node = queue_pop(&facts->queue));)
        TRY(evaluate(facts, &facts->scratch, node, done++));
    return STATUS_OK;
}

static Status grow_slots(void *slots, size_t *capacity, size_t needed, size_t size)
{
    if (needed <= *capacity)
        return STATUS_OK;
    size_t count = needed + needed / 4;
    void *old;
    memcpy(&old, slots, sizeof old);
    void *grown = calloc(count, size);
    NEED(grown);
    if (old)
        memcpy(grown, old, *capacity * size);
    free(old);
    memcpy(slots, &grown, sizeof grown);
    *capacity = count;
    return STATUS_OK;
}

static Status update(Facts *facts)
{
    Model *model = facts->model;
    TRY(grow_slots(&facts->values, &facts->value_capacity, model->values_by_id.count,
                   sizeof(ValueSlot)));
    TRY(grow_slots(&facts->nodes, &facts->node_capacity, model->nodes_by_id.count,
                   sizeof(NodeSlot)));
    Needs needs = {.afresh =
                       model->touched.everything || !facts->is_current || facts->is_disordered};
    model->touched.everything = false;
    TRY(take_touched(facts, &needs));
    TRY(needs.afresh ? update_afresh(facts) : update_marked(facts, needs.calls));
    if (facts->calls_changed && model->functions.count)
        engine_join_calls(facts);
    facts->calls_changed = false;
    return facts->out_of_memory || facts->arena.failed ? STATUS_NO_MEMORY : STATUS_OK;
}

void facts_checkpoint(Facts *facts)
{
    facts->checkpoint++;
    facts->changed.count = facts->changed_taken = 0;
}

static bool has_uncommitted_changes(Model *model)
{
    size_t entries = history_count(model);
    return edit_mark(&(Edit){model}) != (entries ? history_entry(model, entries - 1)->end : 0);
}

Status facts_update(Facts *facts, Job *job)
{
    const Touched *touched = &facts->model->touched;
    if (facts->is_current && !touched->nodes && !touched->values && !touched->graphs &&
        !touched->everything)
        return STATUS_OK;
    facts->job = job;
    facts->work = facts->queue.count = 0;
    facts->is_afresh = facts->out_of_memory = facts->arena.failed = facts->scratch.failed = false;
    /* Messages are kept, and a number in one would go out of date. */
    dim_pool_set_numberer(facts->pool, NULL, NULL);
    Status status = update(facts);
    if (dim_pool_take_failure(facts->pool))
        status = STATUS_NO_MEMORY;
    dim_pool_set_numberer(facts->pool, engine_number_unknowns, facts);
    facts->is_current = status == STATUS_OK;
    facts->job = NULL;
    if (facts->is_current && !has_uncommitted_changes(facts->model))
        facts_checkpoint(facts);
    return status;
}

const Fact *facts_before(const Facts *facts, const Value *value)
{
    if (!facts->checkpoint || !value || value->id >= facts->value_capacity)
        return fact_nothing();
    const ValueSlot *slot = &facts->values[value->id];
    return or_nothing(slot->checkpoint == facts->checkpoint ? slot->before : slot->fact);
}

Value *facts_take_changed(Facts *facts)
{
    while (facts->changed_taken < facts->changed.count) {
        Value *value = facts->changed.items[facts->changed_taken++];
        facts->values[value->id].queued = false;
        if (value->graph && facts_of(facts, value) != facts_before(facts, value))
            return value;
    }
    return NULL;
}
