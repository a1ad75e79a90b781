/* Prepares another model for its nodes to be copied into the one being edited. */
#include "edit/guest.h"

#include "edit/imports.h"
#include "edit/order.h"
#include "edit/phrase.h"
#include "graph/copy.h"
#include "graph/names.h"
#include "graph/query.h"
#include "schema/schema.h"

#include <inttypes.h>

static Status require_sound(Edit *guest)
{
    GraphList graphs = {0};

    TRY(model_collect_graphs(guest->scratch, guest->model, &graphs));
    for (size_t i = 0; i < graphs.count; i++)
        EACH_VALUE (value, graphs.items[i])
            if (value->first_use && !value_is_defined(value))
                return FAIL(guest->job, STATUS_REFUSED,
                            "the other model reads '%.*s', which it never defines; repair it first",
                            STR_ARG(value->name));
    return edit_sort(guest, NULL);
}

/* The first node of `domain` that would not mean the same at `version`, or NULL. */
static const Node *find_version_bound(const Model *model, Str domain, int64_t version)
{
    EACH_MODEL_NODE (node, model) {
        if (!domain_equal(node->kind->domain, domain) || node_function(node))
            continue;
        const Schema *schema = node_schema(node);
        if (!schema || schema != schema_find(domain, node->kind->op, version))
            return node;
    }
    return NULL;
}

static Status reconcile_import(Edit *edit, Edit *guest, Import import)
{
    int64_t ours = graph_opset(edit->model->main, import.domain);

    if (!ours || ours == import.version)
        return STATUS_OK;
    Edit *older = ours < import.version ? edit : guest, *newer = older == edit ? guest : edit;
    int64_t low = older == edit ? ours : import.version, high = ours + import.version - low;
    const Node *bound = find_version_bound(older->model, import.domain, high);
    if (!bound)
        return imports_set_everywhere(older, import.domain, high);
    if (!find_version_bound(newer->model, import.domain, low))
        return imports_set_everywhere(newer, import.domain, low);
    return FAIL(edit->job, STATUS_REFUSED,
                "this model imports '%.*s' at version %" PRId64 " and the other at %" PRId64
                ", and node '%.*s' may differ between them; if not, align them with `domain "
                "--version`",
                STR_ARG(import.domain), ours, import.version,
                STR_ARG(node_label(edit->scratch, bound)));
}

static Status join_imports(Edit *edit, Edit *guest)
{
    Graph *theirs = guest->model->main;
    ImportList imports = theirs->imports;

    for (size_t i = 0; i < imports.count; i++) {
        Str domain = imports.items[i].domain;
        TRY(imports_drop_if_unused(guest, theirs, domain));
        if (!graph_opset(theirs, domain))
            continue;
        TRY(reconcile_import(edit, guest, imports.items[i]));
        TRY(imports_require(edit, edit->model->main, domain, graph_opset(theirs, domain)));
    }
    return STATUS_OK;
}

static Operator free_function_name(Edit *edit, const Model *guest, Operator kind)
{
    Str stem = kind.op;

    for (size_t suffix = 1; !edit->scratch->failed; suffix++) {
        kind.op = str_format(edit->scratch, "%.*s_%zu", STR_ARG(stem), suffix);
        if (!model_find_function(edit->model, &kind) && !model_find_function(guest, &kind))
            break;
    }
    return kind;
}

static Status rename_calls(Edit *guest, const Function *function, Operator kind)
{
    EACH_MODEL_NODE (node, guest->model)
        if (node_function(node) == function)
            TRY(node_set_operator(guest, node, kind));
    return STATUS_OK;
}

static Status join_functions(Edit *edit, Edit *guest)
{
    FunctionList theirs = guest->model->functions, all = edit->model->functions;
    Function *renamed = NEW_ARRAY(edit->scratch, Function, theirs.count);

    NEED(renamed);
    for (size_t i = 0; i < theirs.count; i++) {
        renamed[i] = *theirs.items[i];
        if (!model_find_function(edit->model, &renamed[i].kind))
            continue;
        renamed[i].kind = free_function_name(edit, guest->model, renamed[i].kind);
        TRY(rename_calls(guest, theirs.items[i], renamed[i].kind));
    }
    for (size_t i = 0; i < theirs.count; i++) {
        Function *copy;
        TRY(copy_function(edit, &renamed[i], &copy));
        TRY(PUSH(edit->scratch, &all, copy));
    }
    return theirs.count ? model_set_functions(edit, all) : STATUS_OK;
}

Status edit_admit_guest(Edit *edit, Edit *guest)
{
    TRY(require_sound(guest));
    TRY(join_imports(edit, guest));
    return join_functions(edit, guest);
}
