/* The model at a glance: versions, interface, and where its cost lies. */
#include "graph/query.h"
#include "tui/run.h"

static void add_fact(Listing *listing, const char *name, Str text)
{
    if (str_trim(text).size > 0)
        LISTING_ADD(listing, {str_from(name), ROLE_MUTED}, {str_copy(&listing->arena, text)});
}

static void add_overview(Listing *listing, const Record *info)
{
    Arena *arena = &listing->arena;
    Buffer opsets = {.arena = arena}, nodes = {.arena = arena};
    EACH_RECORD (opset, record_get(info, "opsets"))
        buffer_format(&opsets, "%.*s %lld, ", STR_ARG(opset->key.size ? opset->key : STR("ai.onnx")),
                      (long long)opset->integer);
    buffer_format(&opsets, "IR %lld", (long long)record_int(info, "ir_version"));
    buffer_add_int(&nodes, record_int(info, "nodes"));
    if (record_int(info, "nested_nodes"))
        buffer_format(&nodes, ", and %lld in subgraphs and functions",
                      (long long)record_int(info, "nested_nodes"));
    add_fact(listing, "graph", record_text(info, "graph"));
    add_fact(listing, "producer",
             str_format(arena, "%.*s %.*s", STR_ARG(record_text(info, "producer_name")),
                        STR_ARG(record_text(info, "producer_version"))));
    add_fact(listing, "versions", buffer_str(&opsets));
    add_fact(listing, "nodes", buffer_str(&nodes));
    add_fact(listing, "parameters",
             str_format(arena, "%s in %s", text_count(arena, (double)record_int(info, "parameters")).data,
                        str_byte_size(arena, (uint64_t)record_int(info, "parameter_bytes")).data));
}

static void add_port(Editor *editor, Listing *listing, Spot spot)
{
    Phrasing phrasing = {&listing->arena, editor->document->facts};
    LISTING_ADD(listing, {spot.kind == SPOT_INPUT ? STR("input") : STR("output"), ROLE_INTERFACE},
                {spot.value->name, ROLE_TEXT, CELL_NAME}, {phrase_shape(phrasing, spot.value), ROLE_SHAPE})
        ->spot = spot;
}

static void add_interface(Editor *editor, Listing *listing)
{
    const Graph *graph = editor->document->model->main;
    listing_add_heading(listing, "Interface");
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (value_is_required_input(graph->inputs.items[i]))
            add_port(editor, listing, spot_of_input(graph->inputs.items[i]));
    for (size_t i = 0; i < graph->outputs.count; i++)
        if (graph->outputs.items[i].use.value)
            add_port(editor, listing, spot_of_use(&graph->outputs.items[i].use));
}

static void add_functions(Listing *listing, const Model *model)
{
    if (model->functions.count > 0)
        listing_add_heading(listing, "Functions");
    for (size_t i = 0; i < model->functions.count; i++) {
        const Function *function = model->functions.items[i];
        LISTING_ADD(listing, {function->kind.op, ROLE_FOLD}, {function->kind.domain, ROLE_TEXT, CELL_NAME},
                    {text_plural(&listing->arena, function->body->node_count, "node"), ROLE_MUTED})
            ->spot.graph = function->body;
    }
}

static void add_metadata(Listing *listing, PropertyList metadata)
{
    if (metadata.count > 0)
        listing_add_heading(listing, "Metadata");
    for (size_t i = 0; i < metadata.count; i++)
        LISTING_ADD(listing, {metadata.items[i].key, ROLE_MUTED}, {metadata.items[i].value});
}

static Status build(Editor *editor, View *view)
{
    const Model *model = editor->document->model;
    Listing *listing = &view->listing;
    Outcome outcome;
    view->title = STR("summary");
    TRY(run_quietly(editor, STR("info"), &outcome));
    listing_add_heading(listing, "Model");
    add_overview(listing, outcome.reply);
    add_interface(editor, listing);
    add_functions(listing, model);
    add_metadata(listing, model->header->metadata);
    return STATUS_OK;
}

static Status open_line(Editor *editor, View *view)
{
    const Entry *entry = view_entry(view);
    if (entry->spot.kind != SPOT_NONE)
        return explorer_jump(editor, entry->spot);
    editor->next_line = str_copy(&editor->job.scratch, entry->line);
    return entry->spot.graph ? explorer_enter(editor, entry->spot.graph) : STATUS_OK;
}

static const Hint hints[] = {{"open", "Go there"},  {"search", "Search"}, {"view weights", "Weights"},
                             {"close", "Back"}, {0}};

const ViewClass summary_view = {"summary", hints, true, build, .open = open_line};
