/* Leads the user through a lesson, in the real editor. */
#ifndef ONNXED_TUI_TUTOR_H
#define ONNXED_TUI_TUTOR_H

#include "tui/editor.h"

typedef struct Tutor Tutor;

/* Opens a built-in lesson or a file, and its model as the shell's document. */
MUST_CHECK Status tutor_start(Editor *editor, const char *name);
void tutor_free(Tutor *tutor); /* Takes NULL. */

/* Moves past the steps that are met. */
void tutor_observe(Editor *editor);
/* Draws the step in at most `room` lines, and returns how many it took. */
int tutor_draw(Editor *editor, int y, int room);

MUST_CHECK Status tutor_list_lessons(Job *job, Page *page);

#endif
