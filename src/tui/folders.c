/* Finds and makes the folders for settings and for state. */
#include "tui/folders.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

static Str path_in(Arena *arena, const char *variable, const char *fallback, const char *name)
{
    const char *folder = getenv(variable), *home = getenv("HOME");
    if (folder && folder[0] == '/')
        return str_format(arena, "%s/onnxed/%s", folder, name);
    if (home && home[0])
        return str_format(arena, "%s/%s/onnxed/%s", home, fallback, name);
    return STR("");
}

Str folder_config_path(Arena *arena, const char *name)
{
    return path_in(arena, "XDG_CONFIG_HOME", ".config", name);
}

Str folder_state_path(Arena *arena, const char *name)
{
    return path_in(arena, "XDG_STATE_HOME", ".local/state", name);
}

bool folder_make_parents(Arena *arena, Str path)
{
    errno = ENOENT;
    for (size_t end = 1; end < path.size; end++) {
        if (path.data[end] != '/')
            continue;
        Str folder = str_copy(arena, str_slice(path, 0, end));
        if (folder.size == 0 || (mkdir(folder.data, S_IRWXU) != 0 && errno != EEXIST))
            return false;
    }
    return path.size > 0;
}
