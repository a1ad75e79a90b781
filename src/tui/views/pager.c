/* Shows a command's answer. */
#include "tui/editor.h"

static Status build(Editor *editor, View *view)
{
    (void)editor;
    listing_add_page(&view->listing, &view->page);
    return STATUS_OK;
}

static Status open_nothing(Editor *editor, View *view)
{
    (void)view;
    editor_close_view(editor);
    return STATUS_OK;
}

const Hint reading_hints[] = {{"close", "Back"},
                              {"move page-down", "More"},
                              {"search", "Search"},
                              {"prompt", "Command"},
                              {0}};

const ViewClass pager_view = {"pager", reading_hints, false, build, .open = open_nothing};
