/* Makes folders. */
#ifndef ONNXED_BASE_FOLDER_H
#define ONNXED_BASE_FOLDER_H

#include "base/str.h"

#include <sys/stat.h>

/* Makes each folder that a slash follows in `path`, unless it exists. Sets errno on failure. */
bool folder_make_parents(Arena *arena, Str path, mode_t mode);

#endif
