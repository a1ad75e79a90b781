/* Makes the folders along a path. */
#include "base/folder.h"

#include <errno.h>

bool folder_make_parents(Arena *arena, Str path, mode_t mode)
{
    errno = ENOENT;
    for (size_t end = 1; end < path.size; end++) {
        if (path.data[end] != '/')
            continue;
        Str folder = str_copy(arena, str_slice(path, 0, end));
        if (folder.size == 0 || (mkdir(folder.data, mode) != 0 && errno != EEXIST))
            return false;
    }
    return path.size > 0;
}
