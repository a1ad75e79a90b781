/* Writes onnxed-commands(7) from the table of commands. */
#ifndef ONNXED_CLI_MANUAL_H
#define ONNXED_CLI_MANUAL_H

#include "command/shell.h"

Str manual_page(Arena *arena, const Shell *shell);

#endif
