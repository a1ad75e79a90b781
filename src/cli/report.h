/* Prints messages and answers for the batch command line. */
#ifndef ONNXED_CLI_REPORT_H
#define ONNXED_CLI_REPORT_H

#include "command/shell.h"

/* Writes "onnxed: PLACE: MESSAGE" to standard error, escaped. `place` may be empty. */
void report_message(Str place, Str message);
void report_failure(const Job *job, Status status);

/* The answer goes to standard output; notices, any error and, on a terminal, the summary to
 * standard error. False if the answer could not be written whole. */
bool report_outcome(Job *job, const Outcome *outcome, Str place, bool json);

#endif
