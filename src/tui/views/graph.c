/* The graph view: searches the whole model, and opens what a row holds. */
#include "graph/query.h"
#include "tui/editor.h"
#include "tui/rows.h"
#include "tui/views/detail.h"
#include "tui/views/picker.h"

static Status build(Editor *editor, View *view)
{
    Status status = explorer_build(editor, view);
    rows_fit_columns(editor);
    return status;
}

/* A weight has no row, so its name counts for the nodes that read it. */
static bool node_matches(const Node *node, Str text)
{
    if (text_has(node->name, text) || text_has(node->kind->op, text) ||
        text_has(node->kind->domain, text))
        return true;
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i] && text_has(node->outputs.items[i]->name, text))
            return true;
    for (size_t i = 0; i < node->inputs.count; i++) {
        const Value *input = node->inputs.items[i].value;
        if (input && !input->producer && !value_is_required_input(input) &&
            text_has(input->name, text))
            return true;
    }
    return false;
}

/* A name that a node and an output both have is found at the node first. */
static bool spot_matches(Spot spot, Str text)
{
    return spot.node ? node_matches(spot.node, text) : text_has(spot.value->name, text);
}

static Status add_stop(Route *route, Spot spot)
{
    route->places[spot_key(spot)] = (uint32_t)route->stops.count;
    return PUSH(&route->arena, &route->stops, spot);
}

static Status plan_route(Route *route, const Model *model)
{
    GraphList graphs = {0};
    NEED(route->places = NEW_ARRAY(&route->arena, uint32_t, spot_key_limit(model)));
    TRY(model_collect_graphs(&route->arena, model, &graphs));
    for (size_t index = 0; index < graphs.count; index++) {
        const Graph *graph = graphs.items[index];
        for (size_t i = 0; i < graph->inputs.count; i++)
            if (value_is_required_input(graph->inputs.items[i]))
                TRY(add_stop(route, spot_of_input(graph->inputs.items[i])));
        EACH_NODE (node, graph)
            TRY(add_stop(route, spot_of_node(node)));
        for (size_t i = 0; i < graph->outputs.count; i++)
            if (graph->outputs.items[i].use.value)
                TRY(add_stop(route, spot_of_use(&graph->outputs.items[i].use)));
    }
    return STATUS_OK;
}

static Status find(Editor *editor, View *view, Query query, bool *found)
{
    Route *route = &editor->explorer.route;
    const Row *row = explorer_row(editor);
    (void)view;
    if (!route->planned || route->serial != editor->stamp.serial) {
        arena_free(&route->arena);
        *route = (Route){.serial = editor->stamp.serial};
        TRY(plan_route(route, editor->document->model));
        route->planned = true;
    }
    size_t count = route->stops.count, start = row ? route->places[spot_key(row->spot)] : 0;
    for (size_t step = query.skip_current; count > 0 && step <= count; step++) {
        Spot spot = route->stops.items[(start + (query.backward ? count - step : step)) % count];
        *found = spot_matches(spot, query.text);
        if (*found)
            return explorer_reveal(editor, spot);
    }
    return STATUS_OK;
}

/* The largest constant that a node reads, or its own. */
static const Value *main_tensor(Arena *arena, const Node *node)
{
    const Value *best = node_is(node, "Constant") ? node_output(node, 0) : NULL;
    int64_t most = -1;
    for (size_t i = 0; i < node->inputs.count; i++) {
        const Value *input = node->inputs.items[i].value;
        const Tensor *tensor = !input               ? NULL
                               : input->initializer ? input->initializer
                                                    : value_constant(arena, input);
        if (tensor && tensor_count(tensor) > most) {
            most = tensor_count(tensor);
            best = input;
        }
    }
    return best;
}

static Status open_row(Editor *editor, View *view)
{
    Arena *arena = &editor->job.scratch;
    const Row *row = explorer_row(editor);
    Node *node = row->last;
    (void)view;
    if (row_is_fold(row))
        editor->next_line = STR("fold");
    else if (!node)
        editor->next_line = line_for_value(arena, "show", row->spot.value);
    else if (node_subgraph(node, 0))
        return picker_offer_subgraphs(editor, node);
    else if (node_function(node))
        return explorer_enter(editor, node_function(node)->body);
    else if (main_tensor(arena, node))
        editor->next_line = line_for_value(arena, "tensor", main_tensor(arena, node));
    else
        editor->next_line = str_format(arena, "show %s", spot_word(arena, row->spot).data);
    return STATUS_OK;
}

static const Hint hints[] = {
    {"mark", "Select"},
    {"preview cut", "Cut"},
    {"ask rename", "Rename"},
    {"ask domain", "Domain"},
    {"ask attr", "Attr"},
    {"undo", "Undo"},
    {"ask save", "Save"},
    {"preview delete", "Delete"},
    {"search", "Search"},
    {"fold", "Fold"},
    {"view summary", "Summary"},
    {"view weights", "Weights"},
    {"view problems", "Problems"},
    {"prompt", "Command"},
    {0},
};

const ViewClass graph_view = {
    "graph", hints, true, build, rows_draw, find, explorer_note_move, open_row, detail_describe_row,
};
