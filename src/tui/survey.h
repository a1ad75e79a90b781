/* What the screen marks in a model: its problems, and what was edited since it was saved. */
#ifndef ONNXED_TUI_SURVEY_H
#define ONNXED_TUI_SURVEY_H

#include "document/document.h"
#include "edit/check.h"
#include "tui/spot.h"

/* A zeroed one is empty. */
typedef struct {
    Arena arena;
    bool checked; /* False if the check was cancelled or failed. */
    ProblemList problems;
    size_t error_count;
    PointerMap worst; /* From a node or value to its gravest problem. */
    IdSet edited;     /* Spot keys. */
    size_t unsaved_edits;
} Survey;

/* Brings the document's shapes up to date too. */
MUST_CHECK Status survey_take(Survey *survey, Job *job, Document *document);

const Problem *survey_problem(const Survey *survey, Spot spot); /* NULL if there is none. */
bool survey_is_edited(const Survey *survey, Spot spot);

#endif
