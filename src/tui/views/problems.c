/* What is wrong with the model, gravest first, with a way to each node and to its repair. */
#include "graph/names.h"
#include "tui/actions.h"
#include "tui/run.h"

#include "command/selector.h"

static const Role severity_roles[] = {ROLE_ERROR, ROLE_WARNING, ROLE_NOTE};

static void add_problem(Listing *listing, const Problem *problem, Str fix)
{
    Spot spot = problem->node ? spot_of_node(problem->node) : spot_of_value(problem->value);
    Entry *entry = LISTING_ADD(
        listing, {str_from(severity_name(problem->severity)), severity_roles[problem->severity]},
        {str_from(problem->id)}, {problem->message});
    entry->spot = spot;
    entry->item = problem;
    entry->line = fix;
}

static Status build(Editor *editor, View *view)
{
    Listing *listing = &view->listing;
    ProblemList problems = editor->survey.problems;
    view->title = STR("problems");
    for (Severity severity = SEVERITY_ERROR; severity <= SEVERITY_NOTE; severity++)
        for (size_t i = 0; i < problems.count; i++)
            if (problems.items[i].severity == severity)
                add_problem(listing, &problems.items[i], STR(""));
    if (problems.count == 0)
        listing_add_prose(listing, ROLE_MUTED, STR("No problems."));
    return STATUS_OK;
}

static Status describe(Editor *editor, const View *view, View *pane)
{
    const Problem *problem = view_entry(view)->item;
    (void)editor;
    if (problem)
        listing_add_prose(&pane->listing, ROLE_TEXT, problem->message);
    return STATUS_OK;
}

static Status open_problem(Editor *editor, View *view)
{
    return explorer_jump(editor, view_entry(view)->spot);
}

Status action_problem(Call *call)
{
    (void)call;
    return STATUS_OK;
}

static const Hint hints[] = {
    {"open", "Go there"}, {"problem fix", "Fix"}, {"problem explain", "Explain"},
    {"undo", "Undo"},     {"close", "Back"},      {0}};

const ViewClass problems_view = {"problems",          hints, true, build, .open = open_problem,
                                 .describe = describe};
