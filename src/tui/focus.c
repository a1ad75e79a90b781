/* Finds a focus at once by its edges, or bit by bit along the order of the nodes. */
#include "tui/focus.h"

#include "edit/reach.h"
#include "graph/query.h"

/* The nodes that the search starts from: `up` is one or none. */
static Status find_seeds(Arena *arena, Spot spot, NodeList *up, NodeList *down)
{
    Node *node = spot.node ? spot.node : spot.value->producer;
    if (spot.kind == SPOT_INPUT) {
        EACH_USE (use, spot.value)
            if (use_reader(use))
                TRY(PUSH(arena, down, use_reader(use)));
    } else if (node) {
        TRY(PUSH(arena, up, node));
        *down = spot.kind == SPOT_NODE ? *up : *down;
    }
    return STATUS_OK;
}

static Status mark(Focus *focus, Arena *arena, NodeList ancestors, NodeList descendants)
{
    *focus = (Focus){.ancestors.arena = arena, .descendants.arena = arena};
    TRY(nodes_mark(ancestors, &focus->ancestors));
    return nodes_mark(descendants, &focus->descendants);
}

Status focus_find(Focus *focus, Arena *arena, Spot spot)
{
    NodeList up = {0}, down = {0}, ancestors = {0}, descendants = {0};
    TRY(find_seeds(arena, spot, &up, &down));
    TRY(reach_ancestors(arena, up, &ancestors));
    TRY(reach_descendants(arena, down, &descendants));
    return mark(focus, arena, ancestors, descendants);
}

Status focus_begin(Focus *focus, Arena *arena, Spot spot)
{
    NodeList up = {0}, down = {0};
    TRY(find_seeds(arena, spot, &up, &down));
    TRY(mark(focus, arena, up, down));
    focus->above = up.count ? up.items[0] : NULL;
    focus->below = spot.kind == SPOT_INPUT ? spot.value->graph->first : spot.node;
    return STATUS_OK;
}

static Status add_producers(Focus *focus, const Node *node)
{
    focus->reads.count = 0;
    TRY(node_collect_reads(focus->ancestors.arena, node, &focus->reads));
    for (size_t i = 0; i < focus->reads.count; i++)
        if (focus->reads.items[i] && focus->reads.items[i]->producer)
            TRY(id_set_add(&focus->ancestors, focus->reads.items[i]->producer->id));
    return STATUS_OK;
}

static Status add_users(Focus *focus, const Node *node)
{
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i])
            EACH_USE (use, node->outputs.items[i])
                if (use_reader(use))
                    TRY(id_set_add(&focus->descendants, use_reader(use)->id));
    return STATUS_OK;
}

static Status look_as_far_as(Focus *focus, const Node *node)
{
    for (; focus->above && focus->above->order > node->order; focus->above = focus->above->prev)
        if (id_set_has(&focus->ancestors, focus->above->id))
            TRY(add_producers(focus, focus->above));
    for (; focus->below && focus->below->order < node->order; focus->below = focus->below->next)
        if (id_set_has(&focus->descendants, focus->below->id))
            TRY(add_users(focus, focus->below));
    return STATUS_OK;
}

bool focus_has(Focus *focus, const Node *node)
{
    return look_as_far_as(focus, node) == STATUS_OK &&
           (id_set_has(&focus->ancestors, node->id) || id_set_has(&focus->descendants, node->id));
}
