/* Runs commands and scripts without a screen. */
#ifndef ONNXED_CLI_BATCH_H
#define ONNXED_CLI_BATCH_H

#include "cli/options.h"
#include "command/shell.h"

/* Runs the steps and the final save, or `info` if there are none, and returns the exit code. */
int batch_run(Shell *shell, const Options *options);

/* Makes interrupts cancel through the returned Progress, so that temporary files are removed. A
 * second interrupt ends the program at once. */
Progress batch_catch_interrupts(void);

#endif
