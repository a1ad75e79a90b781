/* What libFuzzer calls. The environment's FUZZ_TARGET chooses the parser. */
#include "targets.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FuzzTarget target = fuzz_target_named(str_from(getenv("FUZZ_TARGET")));
    if (!target) {
        fputs("set FUZZ_TARGET to one of the names in tests/fuzz/targets.c\n", stderr);
        _Exit(2);
    }
    Job job = {0};
    target(&job, (Str){(const char *)data, size});
    job_clear(&job);
    return 0;
}
