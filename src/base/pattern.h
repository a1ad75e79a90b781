/* Regular expressions as users write them. */
#ifndef ONNXED_BASE_PATTERN_H
#define ONNXED_BASE_PATTERN_H

#include "base/job.h"

#include <regex.h>

/* Compiles a POSIX extended expression, which may also hold \d and \D. Refuses other dialects'
 * syntax that would quietly mean something else. After success the caller calls regfree(). */
MUST_CHECK Status pattern_compile(Job *job, Str pattern, regex_t *compiled);

#endif
