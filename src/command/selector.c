/* The forms of NODES, VALUE and SCOPE words. */
#include "command/selector.h"

#include "base/pattern.h"
#include "base/suggest.h"
#include "base/words.h"
#include "graph/names.h"
#include "graph/query.h"

#include <fnmatch.h>

enum { NAMES_PER_SELECT = 10000, MATCHES_SHOWN = 3 };

typedef enum { MATCH_OPERATOR, MATCH_DOMAIN, MATCH_GLOB, MATCH_REGEX } MatchKind;

typedef struct {
    MatchKind kind;
    Str text;
    regex_t regex;
} Pattern;

static bool in_scope(Lookup lookup, const Node *node)
{
    return node && (!lookup.scope || node->graph == lookup.scope);
}

/* A name that only a stray value_info mentions is nothing that a user can mean. */
static bool value_exists(const Value *value)
{
    return value && (value_is_defined(value) || value->first_use);
}

static int compare_values(const void *left, const void *right)
{
    uint32_t a = (*(Value *const *)left)->id;
    uint32_t b = (*(Value *const *)right)->id;
    return (a > b) - (a < b);
}

/* With `graph` NULL, these three look in every graph. */
static Status values_named(Lookup lookup, const Graph *graph, Str name, ValueList *values)
{
    Value *value = model_values_named(lookup.document->model, name);
    for (; value; value = value->next_namesake)
        if (value_exists(value) && (!graph || value->graph == graph))
            TRY(PUSH(&lookup.job->scratch, values, value));
    SORT(*values, compare_values);
    return STATUS_OK;
}

static Status producers_of(Lookup lookup, const Graph *graph, Str name, NodeList *nodes)
{
    Value *value = model_values_named(lookup.document->model, name);
    for (; value; value = value->next_namesake)
        if (value->producer && (!graph || value->graph == graph))
            TRY(PUSH(&lookup.job->scratch, nodes, value->producer));
    return STATUS_OK;
}

static Status nodes_named(Lookup lookup, const Graph *graph, Str name, NodeList *nodes)
{
    Node *node = model_nodes_named(lookup.document->model, name);
    for (; node; node = node->next_namesake)
        if (!graph || node->graph == graph)
            TRY(PUSH(&lookup.job->scratch, nodes, node));
    return nodes->count ? STATUS_OK : producers_of(lookup, graph, name, nodes);
}

/* The main graph hides the others, unless a scope is given. */
static Status find_exact(Lookup lookup, Status (*find)(Lookup, const Graph *, Str, NodeList *),
                         Str name, NodeList *nodes)
{
    TRY(find(lookup, lookup.scope ? lookup.scope : lookup.document->model->main, name, nodes));
    return nodes->count || lookup.scope ? STATUS_OK : find(lookup, NULL, name, nodes);
}

static bool name_matches(const Pattern *pattern, Str name)
{
    if (pattern->kind == MATCH_GLOB)
        return name.size && !fnmatch(pattern->text.data, name.data, 0);
    return name.size && !regexec(&pattern->regex, name.data, 0, NULL, 0);
}

static bool operator_matches(const Operator *kind, Str text)
{
    if (!str_ends_with(text, kind->op))
        return false;
    Str domain = str_slice(text, 0, text.size - kind->op.size);
    return !domain.size || (str_ends_with(domain, STR(".")) &&
                            domain_equal(str_slice(domain, 0, domain.size - 1), kind->domain));
}

static bool node_matches(const Pattern *pattern, const Node *node)
{
    if (pattern->kind == MATCH_OPERATOR)
        return operator_matches(node->kind, pattern->text);
    if (pattern->kind == MATCH_DOMAIN)
        return domain_equal(node->kind->domain, pattern->text);
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node_output(node, i) && name_matches(pattern, node_output(node, i)->name))
            return true;
    return name_matches(pattern, node->name);
}

static Status find_matching(Lookup lookup, const Pattern *pattern, NodeList *nodes)
{
    EACH_MODEL_NODE (node, lookup.document->model)
        if (in_scope(lookup, node) && node_matches(pattern, node))
            TRY(PUSH(&lookup.job->scratch, nodes, node));
    return STATUS_OK;
}

static Status find_by_regex(Lookup lookup, Str text, NodeList *nodes)
{
    Pattern pattern = {.kind = MATCH_REGEX};
    TRY(pattern_compile(lookup.job, text, &pattern.regex));
    Status status = find_matching(lookup, &pattern, nodes);
    regfree(&pattern.regex);
    return status;
}

static Status find_at(Lookup lookup, Str text, NodeList *nodes)
{
    int64_t position;
    if (!str_to_int(text, &position))
        return STATUS_OK;
    EACH_MODEL_NODE (node, lookup.document->model)
        if (position-- == 0)
            return in_scope(lookup, node) ? PUSH(&lookup.job->scratch, nodes, node) : STATUS_OK;
    return STATUS_OK;
}

static Str select_lines(Arena *arena, NodeList nodes)
{
    Buffer lines = {.arena = arena};
    for (size_t i = 0; i < nodes.count; i++) {
        if (i % NAMES_PER_SELECT == 0)
            buffer_add_text(&lines, i ? "\nselect --add" : "select");
        buffer_add_char(&lines, ' ');
        words_quote(&lines, selector_for_node(arena, nodes.items[i]));
    }
    return buffer_str(&lines);
}

static Status find_selected(Lookup lookup, NodeList *nodes)
{
    Arena *scratch = &lookup.job->scratch;
    NodeList selected;
    TRY(document_selection(lookup.document, scratch, &selected));
    if (!selected.count)
        return FAIL(lookup.job, STATUS_NOT_FOUND,
                    "%% means the selection, and nothing is selected");
    if (lookup.reliance && !lookup.reliance->selection.size)
        lookup.reliance->selection = select_lines(scratch, selected);
    for (size_t i = 0; i < selected.count; i++)
        if (in_scope(lookup, selected.items[i]))
            TRY(PUSH(scratch, nodes, selected.items[i]));
    return STATUS_OK;
}

static Status find_cursor(Lookup lookup, Str word, NodeList *nodes)
{
    Arena *scratch = &lookup.job->scratch;
    Node *node = model_node(lookup.document->model, lookup.document->cursor);
    if (!node)
        return FAIL(lookup.job, STATUS_NOT_FOUND,
                    ". means the node under the editor's cursor, and there is none");
    if (lookup.reliance) {
        lookup.reliance->cursor = selector_for_node(scratch, node);
        TRY(PUSH(scratch, &lookup.reliance->cursor_words, word));
    }
    return in_scope(lookup, node) ? PUSH(scratch, nodes, node) : STATUS_OK;
}

static Status find_by_form(Lookup lookup, Str word, NodeList *nodes)
{
    if (str_is(word, "%"))
        return find_selected(lookup, nodes);
    if (str_is(word, "."))
        return find_cursor(lookup, word, nodes);
    if (str_skip(&word, "out:"))
        return find_exact(lookup, producers_of, word, nodes);
    if (str_skip(&word, "at:"))
        return find_at(lookup, word, nodes);
    if (str_skip(&word, "re:"))
        return find_by_regex(lookup, word, nodes);
    if (str_skip(&word, "op:"))
        return find_matching(lookup, &(Pattern){MATCH_OPERATOR, word}, nodes);
    if (str_skip(&word, "domain:"))
        return find_matching(lookup, &(Pattern){MATCH_DOMAIN, word}, nodes);
    if (str_skip(&word, "glob:"))
        return find_matching(lookup, &(Pattern){MATCH_GLOB, str_copy(&lookup.job->scratch, word)},
                             nodes);
    return STATUS_OK;
}

static Status find_nodes(Lookup lookup, Str word, NodeList *nodes)
{
    TRY(find_exact(lookup, nodes_named, word, nodes));
    if (!nodes->count)
        TRY(find_by_form(lookup, word, nodes));
    nodes_sort(nodes);
    return STATUS_OK;
}

static const char *scope_phrase(Lookup lookup)
{
    if (!lookup.scope)
        return "";
    Str scope = graph_scope(&lookup.job->scratch, lookup.scope);
    return scope.size ? str_format(&lookup.job->scratch, " in %.*s", STR_ARG(scope)).data
                      : " in the main graph";
}

static Status no_such_name(Lookup lookup, Str name, bool wants_node)
{
    const Model *model = lookup.document->model;
    Arena *scratch = &lookup.job->scratch;
    Suggestions near = {.typed = name};
    bool is_operator = false;
    for (size_t id = 1; id < model->values_by_id.count; id++) {
        const Value *value = model_value(model, id);
        if (!value_exists(value) || (lookup.scope && !graph_encloses(value->graph, lookup.scope)))
            continue;
        if (!wants_node || in_scope(lookup, value->producer))
            suggest_offer(&near, value->name);
        else if (!value->producer && str_equal(value->name, name))
            return FAIL(lookup.job, STATUS_NOT_FOUND, "no node produces '%.*s': it is %s",
                        STR_ARG(name),
                        value->initializer ? "an initializer"
                        : value->input     ? "an input"
                                           : "never defined");
    }
    EACH_MODEL_NODE (node, model) {
        if (in_scope(lookup, node))
            suggest_offer(&near, node->name);
        is_operator |= str_equal(node->kind->op, name);
    }
    const char *hint = suggest_text(&near, scratch);
    if (is_operator)
        hint = str_format(scratch, "; for all nodes of that operator, write op:%.*s", STR_ARG(name))
                   .data;
    return FAIL(lookup.job, STATUS_NOT_FOUND, "no %s is named '%.*s'%s%s",
                wants_node ? "node" : "value", STR_ARG(name), scope_phrase(lookup), hint);
}

static Status no_match(Lookup lookup, Str word, bool wants_node)
{
    Str form, rest;
    if (!str_split(word, ':', &form, &rest) || !str_is_one_of(form, "op domain glob re at out"))
        return no_such_name(lookup, word, wants_node);
    if (str_is(form, "out"))
        return no_such_name(lookup, rest, true);
    Suggestions near = {.typed = rest};
    if (str_is_one_of(form, "op domain"))
        EACH_MODEL_NODE (node, lookup.document->model)
            if (in_scope(lookup, node))
                suggest_offer(&near, str_is(form, "op") ? node->kind->op : node->kind->domain);
    return FAIL(lookup.job, STATUS_NOT_FOUND, "no node%s matches '%.*s'%s", scope_phrase(lookup),
                STR_ARG(word), suggest_text(&near, &lookup.job->scratch));
}

Status lookup_nodes(Lookup lookup, Str word, NodeList *nodes)
{
    NodeList found = {0};
    TRY(find_nodes(lookup, word, &found));
    if (!found.count)
        return no_match(lookup, word, true);
    for (size_t i = 0; i < found.count; i++)
        TRY(PUSH(&lookup.job->scratch, nodes, found.items[i]));
    return STATUS_OK;
}

static void add_match(Buffer *list, Str name, const Graph *graph)
{
    buffer_add_text(list, list->size ? ", " : "");
    words_quote(list, name);
    if (graph != graph->model->main)
        buffer_format(list, " (in %.*s)", STR_ARG(graph_scope(list->arena, graph)));
}

static Status too_many(Lookup lookup, Str word, size_t count, const char *things, Buffer *list)
{
    return FAIL(
        lookup.job, STATUS_AMBIGUOUS,
        "'%.*s' means %zu %s where one is needed: %s%s; name one, or narrow with --in SCOPE",
        STR_ARG(word), count, things, buffer_str(list).data, count > MATCHES_SHOWN ? ", ..." : "");
}

Status lookup_node(Lookup lookup, Str word, Node **node)
{
    NodeList nodes = {0};
    TRY(lookup_nodes(lookup, word, &nodes));
    if (nodes.count == 1) {
        *node = nodes.items[0];
        return STATUS_OK;
    }
    Buffer list = {.arena = &lookup.job->scratch};
    for (size_t i = 0; i < nodes.count && i < MATCHES_SHOWN; i++)
        add_match(&list, selector_for_node(list.arena, nodes.items[i]), nodes.items[i]->graph);
    return too_many(lookup, word, nodes.count, "nodes", &list);
}

static Status find_values(Lookup lookup, Str word, ValueList *values)
{
    /* A subgraph also sees the values of the graphs around it. */
    const Graph *graph = lookup.scope ? lookup.scope : lookup.document->model->main;
    for (; graph && !values->count; graph = graph_parent(graph))
        TRY(values_named(lookup, graph, word, values));
    if (!values->count && !lookup.scope)
        TRY(values_named(lookup, NULL, word, values));
    if (values->count)
        return STATUS_OK;

    NodeList nodes = {0};
    TRY(find_nodes(lookup, word, &nodes));
    for (size_t i = 0; i < nodes.count; i++)
        for (size_t k = 0; k < nodes.items[i]->outputs.count; k++)
            if (node_output(nodes.items[i], k))
                TRY(PUSH(&lookup.job->scratch, values, node_output(nodes.items[i], k)));
    return STATUS_OK;
}

Status lookup_values(Lookup lookup, Str word, ValueList *values)
{
    ValueList found = {0};
    TRY(find_values(lookup, word, &found));
    if (!found.count)
        return no_match(lookup, word, false);
    for (size_t i = 0; i < found.count; i++)
        TRY(PUSH(&lookup.job->scratch, values, found.items[i]));
    return STATUS_OK;
}

Status lookup_value(Lookup lookup, Str word, Value **value)
{
    ValueList values = {0};
    TRY(lookup_values(lookup, word, &values));
    if (values.count == 1) {
        *value = values.items[0];
        return STATUS_OK;
    }
    Buffer list = {.arena = &lookup.job->scratch};
    for (size_t i = 0; i < values.count && i < MATCHES_SHOWN; i++)
        add_match(&list, values.items[i]->name, values.items[i]->graph);
    return too_many(lookup, word, values.count, "values", &list);
}

/* A subgraph's scope may also name its owner by any word for that node. */
static Graph *find_subgraph(Lookup lookup, Str word)
{
    size_t slash = word.size;
    while (slash && word.data[slash - 1] != '/')
        slash--;
    NodeList owners = {0};
    if (!slash || find_nodes(lookup, str_slice(word, 0, slash - 1), &owners) != STATUS_OK ||
        owners.count != 1)
        return NULL;
    const Attribute *body =
        attributes_find(owners.items[0]->attributes, str_slice(word, slash, word.size));
    return body && body->type == ATTR_GRAPH && body->count ? body->graphs[0] : NULL;
}

Status lookup_scope(Lookup lookup, Str word, Graph **graph)
{
    Arena *scratch = &lookup.job->scratch;
    lookup.scope = NULL;
    lookup.reliance = NULL;
    *graph = word.size ? NULL : lookup.document->model->main;
    GraphList graphs = {0};
    if (word.size)
        TRY(model_collect_graphs(scratch, lookup.document->model, &graphs));
    Suggestions near = {.typed = word};
    for (size_t i = 0; i < graphs.count; i++) {
        Str scope = graph_scope(scratch, graphs.items[i]);
        if (!str_equal(scope, word))
            suggest_offer(&near, scope);
        else if (*graph)
            return FAIL(lookup.job, STATUS_AMBIGUOUS,
                        "several scopes are called '%.*s'; write out:VALUE/ATTRIBUTE for one",
                        STR_ARG(word));
        else
            *graph = graphs.items[i];
    }
    /* The selection and the cursor are left out, since a script could not replay them here. */
    if (!*graph && !str_starts_with(word, STR("./")) && !str_starts_with(word, STR("%/")))
        *graph = find_subgraph(lookup, word);
    if (*graph)
        return STATUS_OK;
    return FAIL(lookup.job, STATUS_NOT_FOUND, "there is no scope '%.*s'%s", STR_ARG(word),
                near.count ? suggest_text(&near, scratch)
                           : "; a scope is '', NODE/ATTRIBUTE or fn:DOMAIN.NAME");
}
