/* Writes the manual pages that come from the program's own tables. */
#ifndef ONNXED_CLI_MANUAL_H
#define ONNXED_CLI_MANUAL_H

#include "command/shell.h"

/* `name` is "commands" or "pitfalls". */
MUST_CHECK Status manual_page(Job *job, const Shell *shell, const char *name, Str *page);

#endif
