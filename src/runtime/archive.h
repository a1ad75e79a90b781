/* Writes the results of a run as .npy files. */
#ifndef ONNXED_RUNTIME_ARCHIVE_H
#define ONNXED_RUNTIME_ARCHIVE_H

#include "base/job.h"
#include "base/map.h"
#include "runtime/datum.h"

typedef struct {
    Job *job;
    const char *folder;
    const char *prefix; /* Of each file's name. */
    Map taken;
} Archive;

/* Makes the folder, and those above it, where they are missing. */
MUST_CHECK Status archive_open(Job *job, const char *folder, const char *prefix, Archive *archive);

/* Writes PREFIXNAME.npy, or PREFIXNAME-0.npy and so on for a container, and appends the paths.
 * Whatever bytes the name holds, the file is a visible one in the folder, apart from the others. */
MUST_CHECK Status archive_add(Archive *archive, Str name, const Datum *datum, StrList *paths);

#endif
