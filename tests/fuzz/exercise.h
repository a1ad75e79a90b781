/* Runs commands on a model, and aborts unless failures and undo leave its bytes as they were. */
#ifndef ONNXED_TESTS_FUZZ_EXERCISE_H
#define ONNXED_TESTS_FUZZ_EXERCISE_H

#include "command/shell.h"

void exercise_require(bool condition, const char *what, Str context);

/* Skips any line that would touch a file or start a program. */
void exercise_script(Job *job, Document *document, Str script);

#endif
