/* Changes to graphs, functions and the model's header. */
#include "base/map.h"
#include "graph/names.h"
#include "graph/query.h"
#include "graph/swap.h"

static const Declaration untyped = {0};

/* Replaces a list's items by a copy in the model. Its capacity of 0 keeps pushes from writing
 * there. */
#define KEEP_LIST(edit, list)                                                                      \
    ((list).capacity = 0, (list).items = COPY_ARRAY((edit)->arena, (list).items, (list).count))

Status graph_create(Edit *edit, Str name, Str origin, Graph **graph)
{
    NEED(*graph = NEW(edit->arena, Graph));
    **graph = (Graph){.model = edit->model, .name = str_copy(edit->arena, name), .origin = origin};
    NEED((*graph)->name.size == name.size);
    return STATUS_OK;
}

Status graph_clear(Edit *edit, Graph *graph)
{
    TRY(graph_set_outputs(edit, graph, (PortList){0}));
    TRY(graph_set_inputs(edit, graph, (PortList){0}));
    while (graph->last)
        TRY(node_remove(edit, graph->last));
    while (graph->last_value)
        TRY(value_remove(edit, graph->last_value));
    return STATUS_OK;
}

Status graph_set_name(Edit *edit, Graph *graph, Str name)
{
    name = model_intern(edit->model, name);
    NEED(name.data);
    return SWAP(edit, graph->name, name, .kind = CHANGE_GRAPH_FIELD, .graph = graph);
}

static Status release_inputs(Edit *edit, Graph *graph, PortList staying)
{
    IdSet stays = {.arena = edit->scratch};
    for (size_t i = 0; graph->inputs.count && i < staying.count; i++)
        TRY(id_set_add(&stays, staying.items[i].value->id));
    const Declaration *none = NULL;
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (!id_set_has(&stays, graph->inputs.items[i]->id))
            TRY(SWAP_VALUE(edit, graph->inputs.items[i], input, none));
    return STATUS_OK;
}

Status graph_set_inputs(Edit *edit, Graph *graph, PortList inputs)
{
    TRY(release_inputs(edit, graph, inputs));
    Value **values = NEW_ARRAY(edit->arena, Value *, inputs.count);
    NEED(values);
    for (size_t i = 0; i < inputs.count; i++) {
        const Port *port = &inputs.items[i];
        values[i] = port->value;
        TRY(value_set_input(edit, port->value, port->declaration ? port->declaration : &untyped));
    }
    ValueArray array = {values, inputs.count};
    return SWAP_GRAPH(edit, graph, inputs, array);
}

Status graph_set_outputs(Edit *edit, Graph *graph, PortList outputs)
{
    OutputArray array = {NEW_ARRAY(edit->arena, Output, outputs.count), outputs.count};
    NEED(array.items);
    for (size_t i = 0; i < outputs.count; i++) {
        const Declaration *declaration = outputs.items[i].declaration;
        array.items[i] =
            (Output){.graph = graph, .declaration = declaration ? declaration : &untyped};
    }
    for (size_t i = 0; i < graph->outputs.count; i++)
        TRY(use_set(edit, &graph->outputs.items[i].use, NULL));
    TRY(SWAP_GRAPH(edit, graph, outputs, array));
    for (size_t i = 0; i < outputs.count; i++)
        TRY(use_set(edit, &array.items[i].use, outputs.items[i].value));
    return STATUS_OK;
}

Status graph_get_inputs(Edit *edit, const Graph *graph, PortList *inputs)
{
    *inputs = (PortList){0};
    for (size_t i = 0; i < graph->inputs.count; i++) {
        Value *value = graph->inputs.items[i];
        TRY(PUSH(edit->scratch, inputs, (Port){value, value->input}));
    }
    return STATUS_OK;
}

Status graph_get_outputs(Edit *edit, const Graph *graph, PortList *outputs)
{
    *outputs = (PortList){0};
    for (size_t i = 0; i < graph->outputs.count; i++) {
        const Output *output = &graph->outputs.items[i];
        TRY(PUSH(edit->scratch, outputs, (Port){output->use.value, output->declaration}));
    }
    return STATUS_OK;
}

Status output_set_declaration(Edit *edit, Output *output, const Declaration *declaration)
{
    NEED(declaration);
    if (output->declaration == declaration)
        return STATUS_OK;
    TRY(SWAP(edit, output->declaration, declaration, .kind = CHANGE_GRAPH_FIELD, .touches = true,
             .graph = output->graph));
    /* An empty swap, which publishes the value too. */
    return journal_apply(edit, &(Change){.kind = CHANGE_VALUE_FIELD,
                                         .touches = true,
                                         .value = output->use.value,
                                         .field = &output->declaration});
}

Status graph_set_imports(Edit *edit, Graph *root, ImportList imports)
{
    NEED(KEEP_LIST(edit, imports));
    for (size_t i = 0; i < imports.count; i++) {
        imports.items[i].domain = model_intern(edit->model, imports.items[i].domain);
        NEED(imports.items[i].domain.data);
    }
    return SWAP_GRAPH(edit, root, imports, imports);
}

Status graph_set_annotations(Edit *edit, Graph *graph, AnnotationList annotations)
{
    NEED(KEEP_LIST(edit, annotations));
    for (size_t i = 0; i < annotations.count; i++)
        NEED(KEEP_LIST(edit, annotations.items[i].keys) &&
             KEEP_LIST(edit, annotations.items[i].parameters));
    return SWAP(edit, graph->annotations, annotations, .kind = CHANGE_GRAPH_FIELD, .graph = graph);
}

Status model_set_header(Edit *edit, const Header *header)
{
    const Header *old = edit->model->header;
    bool affects_facts = header->ir_version != old->ir_version ||
                         header->signatures.items != old->signatures.items ||
                         header->signatures.count != old->signatures.count;
    Header *copy = COPY_ARRAY(edit->arena, header, 1);
    NEED(copy && KEEP_LIST(edit, copy->metadata) && KEEP_LIST(edit, copy->signatures));
    const Header *kept = copy;
    return SWAP(edit, edit->model->header, kept, .kind = CHANGE_MODEL_FIELD,
                .touches = affects_facts);
}

Status function_create(Edit *edit, const Function *spec, Function **function)
{
    const Operator *kind = model_intern_operator(edit->model, spec->kind);
    Function *made = COPY_ARRAY(edit->arena, spec, 1);
    NEED(kind && made && KEEP_LIST(edit, made->attribute_names) && KEEP_LIST(edit, made->defaults));
    made->kind = *kind;
    for (size_t i = 0; i < made->attribute_names.count; i++) {
        Str *name = &made->attribute_names.items[i];
        *name = model_intern(edit->model, *name);
        NEED(name->data);
    }
    TRY(graph_create(edit, kind->op, (Str){0}, &made->body));
    made->body->function = made;
    *function = made;
    return STATUS_OK;
}

typedef struct {
    Function *function;
    size_t position;
} ListedFunction;

/* Of two functions with one name, lookups find the earlier. */
static int compare_listed(const void *left, const void *right)
{
    const ListedFunction *a = left;
    const ListedFunction *b = right;
    int order = operator_compare(&a->function->kind, &b->function->kind);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

static Status sort_by_name(Edit *edit, FunctionList *functions)
{
    ListedFunction *listed = NEW_ARRAY(edit->scratch, ListedFunction, functions->count);
    NEED(listed && KEEP_LIST(edit, *functions));
    for (size_t i = 0; i < functions->count; i++)
        listed[i] = (ListedFunction){functions->items[i], i};
    list_sort(listed, functions->count, sizeof *listed, compare_listed);
    for (size_t i = 0; i < functions->count; i++)
        functions->items[i] = listed[i].function;
    return STATUS_OK;
}

Status model_set_functions(Edit *edit, FunctionList functions)
{
    Model *model = edit->model;
    PointerMap staying = {.arena = edit->scratch};
    for (size_t i = 0; i < functions.count; i++)
        TRY(pointer_map_put(&staying, functions.items[i], NULL));
    for (size_t i = 0; i < model->functions.count; i++)
        if (!pointer_map_has(&staying, model->functions.items[i]))
            TRY(graph_clear(edit, model->functions.items[i]->body));

    FunctionList by_name = functions;
    TRY(sort_by_name(edit, &by_name));
    NEED(KEEP_LIST(edit, functions));
    TRY(SWAP(edit, model->functions_by_name, by_name, .kind = CHANGE_MODEL_FIELD, .touches = true));
    return SWAP(edit, model->functions, functions, .kind = CHANGE_MODEL_FIELD, .touches = true);
}
