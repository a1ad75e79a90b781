/* Chooses the nodes to show, folds runs of them, and finds the edges between the rows. */
#include "tui/outline.h"

#include "graph/query.h"
#include "tui/lanes.h"
#include "tui/modules.h"
#include "tui/plumbing.h"

#include <string.h>

enum { PREFIX_SAMPLE = 5000 };

typedef struct {
    Outline *outline;
    const OutlineSpec *spec;
    Arena scratch;
    NodeList visible;
    Map prefix_counts; /* How many visible nodes have each prefix; only when all is folded. */
} Outliner;

Str outline_path(const Outline *outline, Node *node)
{
    Str module = outline->modules ? outline->modules[node->id] : STR("");
    return module.size ? module : spot_name(spot_of_node(node));
}

static bool stands_out(const OutlineSpec *spec, Node *node)
{
    Spot spot = spot_of_node(node);
    return node == spec->revealed || survey_is_edited(spec->survey, spot) ||
           survey_problem(spec->survey, spot);
}

static bool is_in_focus(const OutlineSpec *spec, const Node *node)
{
    return !spec->focus || (node && id_set_has(spec->focus, node->id));
}

static bool makes_output(const Node *node)
{
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i] && value_output(node->outputs.items[i]))
            return true;
    return false;
}

static Status choose_nodes(Outliner *outliner)
{
    const OutlineSpec *spec = outliner->spec;
    IdSet *plumbing = &outliner->outline->plumbing;
    if (spec->data_view)
        TRY(plumbing_find(spec->graph, plumbing));
    EACH_NODE (node, spec->graph) {
        bool hidden =
            !is_in_focus(spec, node) || (id_set_has(plumbing, node->id) && !makes_output(node));
        if (!hidden || stands_out(spec, node))
            TRY(PUSH(&outliner->scratch, &outliner->visible, node));
    }
    outliner->outline->shown = outliner->visible.count;
    return STATUS_OK;
}

static Str find_shared_prefix(const Outline *outline, NodeList nodes)
{
    Str shared = {0};
    bool first = true;
    size_t stride = nodes.count / PREFIX_SAMPLE + 1;
    for (size_t i = 0; i < nodes.count && (first || shared.size); i += stride) {
        Str name = outline_path(outline, nodes.items[i]);
        if (name.size < 2 || !memchr(name.data, '/', name.size) ||
            (!first && str_starts_with(name, shared)))
            continue;
        shared = prefix_shared(name, first ? name : shared);
        first = false;
    }
    return shared;
}

static Status count_prefixes(Outliner *outliner)
{
    for (size_t i = 0; i < outliner->visible.count; i++) {
        Str name = outline_path(outliner->outline, outliner->visible.items[i]), prefix = {0};
        while (prefix_next(name, &prefix)) {
            size_t *count = map_get(&outliner->prefix_counts, prefix);
            if (!count) {
                NEED(count = NEW(&outliner->scratch, size_t));
                TRY(map_put(&outliner->prefix_counts, prefix, count));
            }
            ++*count;
        }
    }
    return STATUS_OK;
}

/* Folding all leaves a prefix open that holds most of the graph, so that its layers show. */
static bool is_closed(const Outliner *outliner, Str prefix)
{
    FoldState state = folds_get(outliner->spec->folds, prefix);
    if (state != FOLD_UNSET || !outliner->spec->folds->all)
        return state == FOLD_CLOSED;
    const size_t *count = map_get(&outliner->prefix_counts, prefix);
    return *count * 2 <= outliner->visible.count;
}

/* How many visible nodes from `start` on make one row. Sets the prefix of a fold. */
static size_t measure_run(const Outliner *outliner, size_t start, Str *prefix)
{
    const Outline *outline = outliner->outline;
    NodeList nodes = outliner->visible;
    if (!folds_any(outliner->spec->folds))
        return 1;
    Str name = outline_path(outline, nodes.items[start]);
    for (Str candidate = {0}; prefix_next(name, &candidate);) {
        if (!is_closed(outliner, candidate))
            continue;
        size_t end = start;
        while (end < nodes.count &&
               str_starts_with(outline_path(outline, nodes.items[end]), candidate) &&
               !stands_out(outliner->spec, nodes.items[end]))
            end++;
        if (end - start < 2)
            return 1;
        *prefix = candidate;
        return end - start;
    }
    return 1;
}

static void assign_row(Outline *outline, Spot spot)
{
    outline->rows_by_key[spot_key(spot)] = (uint32_t)outline->rows.count;
}

static Status add_row(Outline *outline, Row row)
{
    TRY(PUSH(&outline->arena, &outline->rows, row));
    assign_row(outline, row.spot);
    return STATUS_OK;
}

static Status add_node_rows(Outliner *outliner)
{
    Outline *outline = outliner->outline;
    Node **nodes = outliner->visible.items;
    for (size_t start = 0; start < outliner->visible.count;) {
        Row row = {.spot = spot_of_node(nodes[start])};
        start += measure_run(outliner, start, &row.prefix);
        row.last = nodes[start - 1];
        outline->fold_count += row_is_fold(&row);
        TRY(add_row(outline, row));
        for (Node *node = row.spot.node; node != row.last->next; node = node->next) {
            if (!row_is_fold(&row) || !str_starts_with(outline_path(outline, node), row.prefix) ||
                !is_in_focus(outliner->spec, node))
                continue;
            assign_row(outline, spot_of_node(node));
            outline->rows.items[outline->rows.count - 1].node_count++;
        }
    }
    return STATUS_OK;
}

static bool feeds_focus(const OutlineSpec *spec, const Value *value)
{
    EACH_USE (use, value)
        if (is_in_focus(spec, use_reader(use)))
            return true;
    return !spec->focus;
}

static Status add_rows(Outliner *outliner)
{
    const OutlineSpec *spec = outliner->spec;
    Outline *outline = outliner->outline;
    Graph *graph = spec->graph;
    size_t most = graph->inputs.count + outliner->visible.count + graph->outputs.count;
    NEED(outline->rows.items = NEW_ARRAY(&outline->arena, Row, most));
    outline->rows.capacity = most;
    for (size_t i = 0; i < graph->inputs.count; i++) {
        Value *input = graph->inputs.items[i];
        if (value_is_required_input(input) && feeds_focus(spec, input))
            TRY(add_row(outline, (Row){.spot = spot_of_input(input)}));
    }
    TRY(add_node_rows(outliner));
    for (size_t i = 0; i < graph->outputs.count; i++) {
        const Use *use = &graph->outputs.items[i].use;
        if (use->value && is_in_focus(spec, use->value->producer))
            TRY(add_row(outline, (Row){.spot = spot_of_use(use)}));
    }
    return STATUS_OK;
}

static Status add_edge(Outliner *outliner, uint32_t row, Value *value)
{
    Outline *outline = outliner->outline;
    Spot origin = value->producer ? spot_of_node(value->producer) : spot_of_input(value);
    uint32_t source = outline_row_of(outline, origin);
    bool is_operand = plumbing_has_value(&outline->plumbing, value);
    if (source == row || (is_operand && source == NO_ROW))
        return STATUS_OK;
    if (is_operand && row_is_fold(&outline->rows.items[source]))
        return STATUS_OK;
    return PUSH(&outline->arena, &outline->edges, (Edge){value, source});
}

static Status add_edges_of(Outliner *outliner, uint32_t index, ValueList *reads)
{
    Outline *outline = outliner->outline;
    Row *row = &outline->rows.items[index];
    reads->count = 0;
    if (row->spot.kind == SPOT_OUTPUT)
        TRY(PUSH(&outliner->scratch, reads, row->spot.value));
    for (Node *node = NULL; (node = outline_next_node(outline, row, node));)
        if (!row_is_fold(row) || !id_set_has(&outline->plumbing, node->id))
            TRY(node_collect_reads(&outliner->scratch, node, reads));
    row->first_edge = (uint32_t)outline->edges.count;
    for (size_t i = 0; i < reads->count; i++)
        if (reads->items[i])
            TRY(add_edge(outliner, index, reads->items[i]));
    row->edge_count = (uint32_t)outline->edges.count - row->first_edge;
    return STATUS_OK;
}

static Status build(Outliner *outliner)
{
    Outline *outline = outliner->outline;
    const OutlineSpec *spec = outliner->spec;
    size_t key_limit = spot_key_limit(spec->graph->model);
    NEED(outline->rows_by_key = NEW_ARRAY(&outline->arena, uint32_t, key_limit));
    outline->key_limit = key_limit;
    TRY(choose_nodes(outliner));
    TRY(modules_find(&outline->arena, spec->graph, &outline->modules));
    outline->shared_prefix = find_shared_prefix(outline, outliner->visible);
    if (spec->folds->all)
        TRY(count_prefixes(outliner));
    TRY(add_rows(outliner));
    ValueList reads = {0};
    for (uint32_t row = 0; row < outline->rows.count; row++)
        TRY(add_edges_of(outliner, row, &reads));
    return lanes_lay_out(outline, &outliner->scratch, spec->edge_length, spec->lane_limit);
}

static void clear(Outline *outline)
{
    arena_free(&outline->arena);
    *outline = (Outline){.plumbing = {.arena = &outline->arena}};
}

Status outline_build(Outline *outline, const OutlineSpec *spec)
{
    clear(outline);
    Outliner outliner = {outline, spec, .prefix_counts = {.arena = &outliner.scratch}};
    Status status = build(&outliner);
    arena_free(&outliner.scratch);
    if (status != STATUS_OK)
        clear(outline);
    return status;
}

uint32_t outline_row_of(const Outline *outline, Spot spot)
{
    uint32_t key = spot_key(spot);
    return key < outline->key_limit && outline->rows_by_key[key] ? outline->rows_by_key[key] - 1
                                                                 : NO_ROW;
}

Node *outline_next_node(const Outline *outline, const Row *row, const Node *node)
{
    if (!node || node == row->last)
        return node ? NULL : row->spot.node;
    Node *next = node->next;
    while (next != row->last && outline_row_of(outline, spot_of_node(next)) == NO_ROW)
        next = next->next;
    return next;
}
