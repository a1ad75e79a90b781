/* Poses as an ONNX Runtime that is too old. Its version tells how it was loaded. */
#include <stdint.h>
#include <stdlib.h>

typedef struct {
    const void *(*table)(uint32_t version);
    const char *(*version)(void);
} ApiBase;

static const char *verdict;

__attribute__((constructor)) static void look_at_the_environment(void)
{
    verdict = getenv("ORT_DISABLE_TELEMETRY") ? "0.1-without-telemetry" : "0.1-with-telemetry";
}

static const void *no_table(uint32_t version)
{
    (void)version;
    return NULL;
}

static const char *version(void)
{
    return verdict;
}

const ApiBase *OrtGetApiBase(void);

const ApiBase *OrtGetApiBase(void)
{
    static const ApiBase base = {no_table, version};
    return &base;
}
