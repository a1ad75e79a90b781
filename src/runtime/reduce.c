/* Delta debugging over the nodes of a graph. Each candidate is a real cut, made in the open
 * transaction and rolled back, so what is kept is exactly what was tried. */
#include "runtime/reduce.h"

#include "edit/reach.h"
#include "graph/query.h"

typedef struct {
    const Script *script;
    Oracle *oracle;
    Job *job;
    Reduction *reduction;
    size_t start;  /* The mark of the uncut model. */
    NodeList kept; /* The smallest set so far that fails: nodes of one graph, in its order. */
    bool has_cut;  /* Whether that is less than the whole. */
} Reducer;

static bool is_read_within(const Value *value, const IdSet *members)
{
    EACH_USE (use, value) {
        const Node *reader = use_reader(use);
        if (reader && id_set_has(members, reader->id))
            return true;
    }
    return false;
}

/* What the rest of the model wanted of a node that no member reads. */
static Status add_outputs(Arena *arena, const Node *node, const IdSet *members, ValueList *to)
{
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node_output(node, i) && is_read_within(node_output(node, i), members))
            return STATUS_OK;
    size_t before = to->count;
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node_output(node, i) && node_output(node, i)->first_use)
            TRY(PUSH(arena, to, node_output(node, i)));
    for (size_t i = 0; i < node->outputs.count && to->count == before; i++)
        if (node_output(node, i))
            TRY(PUSH(arena, to, node_output(node, i)));
    return STATUS_OK;
}

static Status find_boundary(Arena *arena, NodeList nodes, ValueList *from, ValueList *to)
{
    IdSet members = {.arena = arena}, listed = {.arena = arena};
    TRY(nodes_mark(nodes, &members));
    ValueList reads = {0};
    for (size_t i = 0; i < nodes.count; i++) {
        TRY(node_collect_reads(arena, nodes.items[i], &reads));
        TRY(add_outputs(arena, nodes.items[i], &members, to));
    }
    for (size_t i = 0; i < reads.count; i++) {
        Value *value = reads.items[i];
        if (value->producer && !id_set_has(&members, value->producer->id) &&
            !value_is_constant(value) && !id_set_has(&listed, value->id)) {
            TRY(id_set_add(&listed, value->id));
            TRY(PUSH(arena, from, value));
        }
    }
    return STATUS_OK;
}

/* A file needs a type and a rank for each output, even for one that nothing can compute. It gets
 * those of the node's first input. */
static Status give_outputs_types(Reducer *reducer, bool announce)
{
    Edit *edit = reducer->script->edit;
    OutputArray outputs = edit->model->main->outputs;
    for (size_t i = 0; i < outputs.count; i++) {
        const Value *value = outputs.items[i].use.value;
        TRY(facts_update(edit->facts, edit->job));
        const Fact *fact = facts_of(edit->facts, value);
        if (fact_is_typed(fact) || !value || !value->producer)
            continue;
        const Fact *input = facts_of(edit->facts, node_input(value->producer, 0));
        ElemType elem = fact->elem ? fact->elem : input->elem ? input->elem : ELEM_FLOAT;
        Axis axes[FACT_MAX_RANK] = {{0}};
        const Type *type =
            type_tensor(edit->scratch, elem, input->rank < 0 ? 1 : input->rank, axes);
        NEED(type);
        TRY(script_declare(reducer->script, value, type));
        outputs = edit->model->main->outputs;
        if (announce)
            job_notice(edit->job, "nothing tells the type of output '%.*s', so it got a stand-in",
                       STR_ARG(value->name));
    }
    return STATUS_OK;
}

static Status cut_to(Reducer *reducer, NodeList nodes, bool announce)
{
    Edit *edit = reducer->script->edit;
    ValueList from = {0}, to = {0};
    TRY(find_boundary(edit->scratch, nodes, &from, &to));
    TRY(facts_update(edit->facts, edit->job));
    for (size_t i = 0; i < from.count; i++)
        if (!fact_is_typed(facts_of(edit->facts, from.items[i])))
            return FAIL(edit->job, STATUS_REFUSED, "the type of '%.*s' is unknown",
                        STR_ARG(from.items[i]->name));
    if (!to.count)
        return FAIL(edit->job, STATUS_REFUSED, "the nodes have no outputs");
    TRY(script_cut(reducer->script, nodes.items[0]->graph, from, to));
    return give_outputs_types(reducer, announce);
}

/* Keeps `nodes` if they still fail. A set that cannot be cut out or fed does not. */
static Status attempt(Reducer *reducer, NodeList nodes, bool *fails)
{
    Job *job = reducer->job;
    *fails = false;
    if (!nodes.count)
        return STATUS_OK;
    TRY(job_progress(job, "reducing", reducer->reduction->attempts++, 0));
    size_t notices = job->notices.count;
    Symptom symptom = {0};
    Status status = cut_to(reducer, nodes, false);
    if (status == STATUS_OK)
        status = oracle_ask(reducer->oracle, &symptom);
    edit_rollback_to(reducer->script->edit, reducer->start);
    reducer->script->restart(reducer->script->user);
    job->notices.count = notices;
    if (status == STATUS_REFUSED || status == STATUS_AMBIGUOUS || status == STATUS_NOT_FOUND)
        return STATUS_OK;
    TRY(status);
    *fails = str_equal(symptom.signature, reducer->reduction->symptom.signature);
    if (*fails) {
        reducer->kept = nodes;
        reducer->has_cut = true;
        reducer->reduction->symptom = symptom;
    }
    return STATUS_OK;
}

static Status attempt_without(Reducer *reducer, size_t first, size_t end, bool *fails)
{
    NodeList nodes = {0};
    for (size_t i = 0; i < reducer->kept.count; i++)
        if (i < first || i >= end)
            TRY(PUSH(&reducer->job->scratch, &nodes, reducer->kept.items[i]));
    return attempt(reducer, nodes, fails);
}

/* Drops each run of `size` nodes that the failure does not need, from the end of the graph. */
static Status sweep(Reducer *reducer, size_t size, bool *dropped)
{
    *dropped = false;
    for (size_t end = reducer->kept.count; end > 0; end -= end < size ? end : size) {
        bool fails;
        TRY(attempt_without(reducer, end < size ? 0 : end - size, end, &fails));
        *dropped = *dropped || fails;
    }
    return STATUS_OK;
}

static Status shrink(Reducer *reducer)
{
    bool dropped = true;
    for (size_t size = reducer->kept.count / 2; size > 1; size /= 2)
        TRY(sweep(reducer, size, &dropped));
    do
        TRY(sweep(reducer, 1, &dropped));
    while (dropped);
    return STATUS_OK;
}

static Status list_nodes(Arena *arena, const Graph *graph, const IdSet *only, NodeList *nodes)
{
    *nodes = (NodeList){0};
    EACH_NODE (node, graph) {
        if (!node_is(node, "Constant") && (!only || id_set_has(only, node->id)))
            TRY(PUSH(arena, nodes, node));
    }
    return STATUS_OK;
}

/* The node that the error names usually fails alone, and always with what it depends on. */
static Status try_the_blamed(Reducer *reducer)
{
    Arena *scratch = &reducer->job->scratch;
    Node *blamed = reducer->reduction->symptom.node;
    const Graph *graph = reducer->kept.items[0]->graph;
    if (!blamed || !(blamed = node_ancestor_in(blamed, graph)))
        return STATUS_OK;
    NodeList alone = {0}, ancestors = {0};
    bool fails;
    TRY(PUSH(scratch, &alone, blamed));
    TRY(attempt(reducer, alone, &fails));
    if (fails)
        return STATUS_OK;
    IdSet ids = {.arena = scratch};
    TRY(reach_ancestors(scratch, alone, &ancestors));
    TRY(nodes_mark(ancestors, &ids));
    TRY(list_nodes(scratch, graph, &ids, &ancestors));
    return attempt(reducer, ancestors, &fails);
}

/* Moves into a subgraph of the kept nodes that fails by itself, if there is one. */
static Status descend(Reducer *reducer, bool *fails)
{
    NodeList owners = reducer->kept, nodes;
    *fails = false;
    for (size_t i = 0; i < owners.count; i++) {
        const Graph *graph;
        for (size_t j = 0; !*fails && (graph = node_subgraph(owners.items[i], j)); j++) {
            TRY(list_nodes(&reducer->job->scratch, graph, NULL, &nodes));
            TRY(attempt(reducer, nodes, fails));
        }
    }
    return STATUS_OK;
}

Status reduce_model(const Script *script, Oracle *oracle, Reduction *reduction)
{
    Job *job = script->edit->job;
    *reduction = (Reduction){.attempts = 1};
    TRY(oracle_ask(oracle, &reduction->symptom));
    if (!reduction->symptom.signature.size)
        return FAIL(job, STATUS_REFUSED, "there is nothing to reduce: %s",
                    oracle->command
                        ? "the command of --check succeeds on the whole model, and must "
                          "exit with another status than 0 to show the failure"
                        : "the model runs; give the --dim or --input with which it "
                          "fails, or a command with --check");
    Reducer reducer = {script, oracle, job, reduction, edit_mark(script->edit)};
    TRY(list_nodes(&job->scratch, script->edit->model->main, NULL, &reducer.kept));
    for (bool deeper = reducer.kept.count; deeper;) {
        TRY(try_the_blamed(&reducer));
        TRY(shrink(&reducer));
        TRY(descend(&reducer, &deeper));
    }
    return reducer.has_cut ? cut_to(&reducer, reducer.kept, true) : STATUS_OK;
}
