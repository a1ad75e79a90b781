/* Pairs by id, then by name, and what is left by its place among the things already paired. */
#include "edit/pairing.h"

#include "base/map.h"
#include "graph/query.h"

/* Keeps the search linear where a value has very many users. */
enum { CANDIDATE_LIMIT = 64 };

static Status side_new(Arena *arena, const Model *model, PairingSide *side)
{
    *side = (PairingSide){model, NEW_ARRAY(arena, Node *, model->nodes_by_id.count),
                          NEW_ARRAY(arena, Value *, model->values_by_id.count)};
    NEED(side->nodes && side->values);
    return STATUS_OK;
}

Status pairing_new(Arena *arena, const Model *before, const Model *after, bool same_ids,
                   Pairing *pairing)
{
    pairing->same_ids = same_ids;
    TRY(side_new(arena, before, &pairing->before));
    return side_new(arena, after, &pairing->after);
}

typedef struct {
    Pairing *pairing;
    const Graph *before, *after;
} GraphPair;

/* Each of these two does nothing unless both are free, and in the graphs at hand. */
static void pair_values(GraphPair pair, Value *old, Value *new)
{
    Pairing *pairing = pair.pairing;
    if (!old || !new || old->graph != pair.before || new->graph != pair.after ||
        pairing->before.values[old->id] || pairing->after.values[new->id])
        return;
    pairing->before.values[old->id] = new;
    pairing->after.values[new->id] = old;
}

static void pair_nodes(GraphPair pair, Node *old, Node *new)
{
    Pairing *pairing = pair.pairing;
    if (!old || !new || old->graph != pair.before || new->graph != pair.after ||
        pairing->before.nodes[old->id] || pairing->after.nodes[new->id])
        return;
    pairing->before.nodes[old->id] = new;
    pairing->after.nodes[new->id] = old;
}

static void pair_by_id(GraphPair pair)
{
    EACH_VALUE (value, pair.after)
        pair_values(pair, model_value(pair.before->model, value->id), value);
    EACH_NODE (node, pair.after)
        pair_nodes(pair, model_node(pair.before->model, node->id), node);
}

static Status pair_by_name(GraphPair pair, Arena *arena)
{
    Map values = {.arena = arena};
    Map nodes = {.arena = arena};
    EACH_VALUE (value, pair.before)
        if (!pair.pairing->before.values[value->id] && !map_get(&values, value->name))
            TRY(map_put(&values, value->name, value));
    EACH_NODE (node, pair.before)
        if (node->name.size && !pair.pairing->before.nodes[node->id] &&
            !map_get(&nodes, node->name))
            TRY(map_put(&nodes, node->name, node));
    EACH_VALUE (value, pair.after)
        pair_values(pair, map_get(&values, value->name), value);
    EACH_NODE (node, pair.after)
        pair_nodes(pair, map_get(&nodes, node->name), node);
    return STATUS_OK;
}

/* The same operator, on inputs that are partners or might yet be. */
static bool could_be_partners(const Pairing *pairing, const Node *old, const Node *new)
{
    if (pairing->before.nodes[old->id] || operator_compare(old->kind, new->kind) ||
        old->inputs.count != new->inputs.count)
        return false;
    for (size_t i = 0; i < new->inputs.count; i++) {
        const Value *input = node_input(new, i);
        const Value *partner = input ? pairing->after.values[input->id] : NULL;
        if (partner && partner != node_input(old, i))
            return false;
    }
    return true;
}

static void pair_by_neighbours(GraphPair pair, Node *node)
{
    const PairingSide *after = &pair.pairing->after;
    for (size_t i = 0; i < node->outputs.count; i++) {
        const Value *output = node->outputs.items[i];
        if (output && after->values[output->id])
            pair_nodes(pair, after->values[output->id]->producer, node);
    }
    for (size_t i = 0; i < node->inputs.count && !after->nodes[node->id]; i++) {
        const Value *input = node_input(node, i);
        const Value *partner = input ? after->values[input->id] : NULL;
        const Use *use = partner ? partner->first_use : NULL;
        for (size_t tried = 0; use && tried < CANDIDATE_LIMIT; use = use->next, tried++)
            if (use->node && could_be_partners(pair.pairing, use->node, node))
                pair_nodes(pair, use->node, node);
    }
    /* A node without inputs has only its place in the list to go by. */
    const Node *previous = node->prev ? after->nodes[node->prev->id] : NULL;
    Node *next = previous ? previous->next : node->prev ? NULL : pair.before->first;
    if (!node->inputs.count && next && could_be_partners(pair.pairing, next, node))
        pair_nodes(pair, next, node);
}

static void pair_slots(GraphPair pair, const Node *old, const Node *new)
{
    for (size_t i = 0; i < new->outputs.count; i++)
        pair_values(pair, node_output(old, i), node_output(new, i));
    for (size_t i = 0; i < new->inputs.count; i++) {
        Value *former = node_input(old, i);
        Value *input = node_input(new, i);
        if (former && input && !former->producer && !input->producer &&
            !former->input == !input->input)
            pair_values(pair, former, input);
    }
}

Status pairing_add_graphs(Pairing *pairing, const Graph *before, const Graph *after)
{
    GraphPair pair = {pairing, before, after};
    if (pairing->same_ids)
        pair_by_id(pair);
    Arena arena = {0};
    Status status = pair_by_name(pair, &arena);
    arena_free(&arena);
    for (size_t i = 0; i < before->inputs.count && i < after->inputs.count; i++)
        if (!pairing->same_ids)
            pair_values(pair, before->inputs.items[i], after->inputs.items[i]);
    EACH_NODE (node, after) {
        if (!pairing->after.nodes[node->id])
            pair_by_neighbours(pair, node);
        if (pairing->after.nodes[node->id])
            pair_slots(pair, pairing->after.nodes[node->id], node);
    }
    return status;
}
