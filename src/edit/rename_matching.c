/* Renames everything of one kind whose name matches a word or a pattern. */
#include "edit/rename.h"

#include "base/pattern.h"
#include "base/suggest.h"
#include "edit/phrase.h"
#include "edit/reach.h"
#include "edit/symbols.h"
#include "graph/names.h"
#include "graph/query.h"

enum { GROUP_LIMIT = 10 };

typedef struct {
    Edit *edit;
    Renaming renaming;
    regex_t pattern;
    Suggestions near;
    Map symbols; /* Those that were renamed. */
    size_t count;
} Renamer;

static bool is_group_reference(Str text, size_t at)
{
    return text.data[at] == '\\' && at + 1 < text.size && text.data[at + 1] >= '0' &&
           text.data[at + 1] <= '9';
}

static Status check_replacement(const Renamer *renamer)
{
    Str text = renamer->renaming.replacement;

    for (size_t at = 0; at < text.size; at += 1U + (text.data[at] == '\\'))
        if (is_group_reference(text, at) &&
            (size_t)(text.data[at + 1] - '0') > renamer->pattern.re_nsub)
            return FAIL(renamer->edit->job, STATUS_USAGE,
                        "the pattern has no group \\%c; put one in parentheses", text.data[at + 1]);
    return STATUS_OK;
}

static Str substitute(const Renamer *renamer, Str name, const regmatch_t *groups)
{
    Str text = renamer->renaming.replacement;
    Buffer out = {.arena = renamer->edit->scratch};

    buffer_add(&out, str_slice(name, 0, (size_t)groups[0].rm_so));
    for (size_t at = 0; at < text.size; at++) {
        if (is_group_reference(text, at)) {
            regmatch_t group = groups[text.data[++at] - '0'];
            if (group.rm_so >= 0)
                buffer_add(&out, str_slice(name, (size_t)group.rm_so, (size_t)group.rm_eo));
            continue;
        }
        at += str_starts_with(str_slice(text, at, text.size), STR("\\\\"));
        buffer_add_char(&out, text.data[at]);
    }
    buffer_add(&out, str_slice(name, (size_t)groups[0].rm_eo, name.size));
    return buffer_str(&out);
}

static bool match(Renamer *renamer, Str name, Str *result)
{
    regmatch_t groups[GROUP_LIMIT];

    *result = renamer->renaming.replacement;
    if (!renamer->renaming.regex) {
        suggest_offer(&renamer->near, name);
        return str_equal(name, renamer->renaming.old);
    }
    Str text = str_copy(renamer->edit->scratch, name);
    if (!text.size || regexec(&renamer->pattern, text.data, GROUP_LIMIT, groups, 0) != 0)
        return false;
    *result = substitute(renamer, name, groups);
    return true;
}

/* The names are all set before any is judged. Two that were equal before may stay so. */
typedef struct {
    void *object;
    Str old;
} Renamed;

typedef LIST(Renamed) RenamedList;

static bool were_namesakes(const PointerMap *index, const Renamed *renamed, const void *other)
{
    const Renamed *second = pointer_map_get(index, other);
    return second && str_equal(second->old, renamed->old);
}

static Status refuse_clash(Edit *edit, Str old, Str name, const Graph *graph)
{
    return FAIL(edit->job, STATUS_REFUSED,
                "'%.*s' would become '%.*s', a name that would then occur twice in %s",
                STR_ARG(old), STR_ARG(name), phrase_graph(edit, graph));
}

static Status check_value(Edit *edit, const PointerMap *index, const Renamed *renamed)
{
    const Value *value = renamed->object;

    if (!value->name.size)
        return FAIL(edit->job, STATUS_REFUSED, "'%.*s' would be left with an empty name",
                    STR_ARG(renamed->old));
    for (const Value *other = model_values_named(edit->model, value->name); other;
         other = other->next_namesake)
        if ((graph_encloses(other->graph, value->graph) ||
             graph_encloses(value->graph, other->graph)) &&
            !were_namesakes(index, renamed, other))
            return refuse_clash(edit, renamed->old, value->name, value->graph);
    return STATUS_OK;
}

static Status check_node(Edit *edit, const PointerMap *index, const Renamed *renamed)
{
    const Node *node = renamed->object;

    for (const Node *other = model_nodes_named(edit->model, node->name); other;
         other = other->next_namesake)
        if (other->graph == node->graph && !were_namesakes(index, renamed, other))
            return refuse_clash(edit, renamed->old, node->name, node->graph);
    return STATUS_OK;
}

static Status check_all(const Renamer *renamer, RenamedList all)
{
    Edit *edit = renamer->edit;
    PointerMap index = {.arena = edit->scratch};

    for (size_t i = 0; i < all.count; i++)
        TRY(pointer_map_put(&index, all.items[i].object, &all.items[i]));
    for (size_t i = 0; i < all.count; i++)
        TRY(renamer->renaming.kind == NAMED_VALUE ? check_value(edit, &index, &all.items[i])
                                                  : check_node(edit, &index, &all.items[i]));
    return STATUS_OK;
}

static Status rename_values(Renamer *renamer, const Graph *graph, RenamedList *all)
{
    Str name;

    EACH_VALUE (value, graph) {
        if (!match(renamer, value->name, &name))
            continue;
        renamer->count++;
        if (!str_equal(name, value->name))
            TRY(PUSH(renamer->edit->scratch, all, (Renamed){value, value->name}));
        TRY(value_set_name(renamer->edit, value, name));
    }
    return STATUS_OK;
}

static Status rename_nodes(Renamer *renamer, const Graph *graph, RenamedList *all)
{
    Str name;

    EACH_NODE (node, graph) {
        if (!match(renamer, node->name, &name))
            continue;
        renamer->count++;
        if (!str_equal(name, node->name))
            TRY(PUSH(renamer->edit->scratch, all, (Renamed){node, node->name}));
        TRY(node_set_name(renamer->edit, node, name));
    }
    return STATUS_OK;
}

static Status rename_graph(Renamer *renamer, Graph *graph)
{
    Str name;

    if (graph->function || !match(renamer, graph->name, &name))
        return STATUS_OK;
    if (!name.size)
        return FAIL(renamer->edit->job, STATUS_REFUSED, "a graph's name cannot be empty");
    renamer->count++;
    return graph_set_name(renamer->edit, graph, name);
}

static Status rename_symbol(void *user, Str symbol, Str *result)
{
    Renamer *renamer = user;
    Str name;

    /* A pattern meets an expression's symbols one by one. */
    if ((renamer->renaming.regex && symbol_is_expression(symbol)) || !match(renamer, symbol, &name))
        return STATUS_OK;
    if (!name.size)
        return FAIL(renamer->edit->job, STATUS_REFUSED, "'%.*s' would be left with an empty name",
                    STR_ARG(symbol));
    *result = name;
    TRY(map_put(&renamer->symbols, symbol, renamer));
    renamer->count = renamer->symbols.count;
    return STATUS_OK;
}

static Status rename_all(Renamer *renamer)
{
    Edit *edit = renamer->edit;
    NamedKind kind = renamer->renaming.kind;
    RenamedList all = {0};
    GraphList graphs;

    TRY(scope_collect_graphs(edit->scratch, edit->model, renamer->renaming.scope, &graphs));
    for (size_t i = 0; i < graphs.count; i++) {
        Graph *graph = graphs.items[i];
        TRY(kind == NAMED_VALUE   ? rename_values(renamer, graph, &all)
            : kind == NAMED_NODE  ? rename_nodes(renamer, graph, &all)
            : kind == NAMED_GRAPH ? rename_graph(renamer, graph)
                                  : edit_map_symbols(edit, graph, rename_symbol, renamer));
    }
    return check_all(renamer, all);
}

static Status rename_by_pattern(Renamer *renamer)
{
    TRY(pattern_compile(renamer->edit->job, renamer->renaming.old, &renamer->pattern));
    Status status = check_replacement(renamer);
    if (status == STATUS_OK)
        status = rename_all(renamer);
    regfree(&renamer->pattern);
    return status;
}

Status edit_rename_matching(Edit *edit, Renaming renaming, size_t *count)
{
    static const char nouns[][16] = {"value", "node", "symbolic size", "graph"};
    Renamer renamer = {.edit = edit,
                       .renaming = renaming,
                       .near.typed = renaming.old,
                       .symbols.arena = edit->scratch};

    TRY(renaming.regex ? rename_by_pattern(&renamer) : rename_all(&renamer));
    *count = renamer.count;
    if (renamer.count)
        return STATUS_OK;
    return FAIL(edit->job, STATUS_NOT_FOUND, "no %s %s '%.*s'%s", nouns[renaming.kind],
                renaming.regex ? "matches" : "is named", STR_ARG(renaming.old),
                suggest_text(&renamer.near, edit->scratch));
}
