/* Gathers a graph's plumbing, its modules and the prefixes that its names have in common. */
#include "tui/overview.h"

#include "tui/folds.h"
#include "tui/modules.h"
#include "tui/plumbing.h"
#include "tui/spot.h"

#include <string.h>

enum { PREFIX_SAMPLE = 5000 };

Status overview_start(Overview *overview, Arena *arena, Graph *graph)
{
    *overview = (Overview){.plumbing.arena = arena};
    TRY(plumbing_find(graph, &overview->plumbing));
    TRY(modules_find(arena, graph, &overview->modules));
    overview->module_count = overview->modules ? graph->model->nodes_by_id.count : 0;
    return STATUS_OK;
}

Str overview_path(const Overview *overview, Node *node)
{
    Str module = node->id < overview->module_count ? overview->modules[node->id] : STR("");
    return module.size ? module : spot_name(spot_of_node(node));
}

static Str find_shared_prefix(StrList paths)
{
    Str shared = {0};
    bool first = true;
    for (size_t i = 0; i < paths.count && (first || shared.size); i++) {
        Str path = paths.items[i];
        if (path.size < 2 || !memchr(path.data, '/', path.size) ||
            (!first && str_starts_with(path, shared)))
            continue;
        shared = prefix_shared(path, first ? path : shared);
        first = false;
    }
    return shared;
}

/* The prefix one step longer than `outer` that most paths have, or else `outer`. Pairs of unlike
 * prefixes cancel out, which leaves the only one that can be in the majority. */
static Str widen(StrList paths, Str outer)
{
    Str leader = outer;
    size_t lead = 0, votes = 0;
    for (size_t i = 0; i < paths.count; i++) {
        Str prefix = outer;
        if (!str_starts_with(paths.items[i], outer) || !prefix_next(paths.items[i], &prefix))
            continue;
        leader = lead == 0 ? prefix : leader;
        lead = str_equal(prefix, leader) ? lead + 1 : lead - 1;
    }
    for (size_t i = 0; i < paths.count; i++)
        votes += str_starts_with(paths.items[i], leader);
    return votes * 2 > paths.count ? leader : outer;
}

Status overview_find_prefixes(Overview *overview, Arena *scratch, NodeList shown)
{
    StrList paths = {0};
    for (size_t i = 0; i < shown.count; i += shown.count / PREFIX_SAMPLE + 1)
        TRY(PUSH(scratch, &paths, overview_path(overview, shown.items[i])));
    overview->shared_prefix = find_shared_prefix(paths);
    Str *widest = &overview->widest_prefix;
    for (Str longer; (longer = widen(paths, *widest)).size > widest->size;)
        *widest = longer;
    return STATUS_OK;
}
