/* One entry for each parser. It takes any bytes, and aborts if an invariant breaks. */
#ifndef ONNXED_TESTS_FUZZ_TARGETS_H
#define ONNXED_TESTS_FUZZ_TARGETS_H

#include "base/job.h"

typedef void (*FuzzTarget)(Job *job, Str input);

FuzzTarget fuzz_target_named(Str name); /* NULL if there is none. */

#endif
