/* Data files that the build compiles in. */
#ifndef ONNXED_BASE_EMBEDDED_H
#define ONNXED_BASE_EMBEDDED_H

#include "base/str.h"

/* The Makefile's EMBED_NAME becomes `const Embedded embedded_NAME[]`, which ends at a NULL name. */
typedef struct {
    const char *name; /* The file's name without folder or extension. */
    Str text;
} Embedded;

/* The entry of that name, or NULL. */
const Embedded *embedded_find(const Embedded *files, Str name);

#endif
