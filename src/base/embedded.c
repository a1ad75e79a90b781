/* Looks up a compiled-in file. */
#include "base/embedded.h"

const Embedded *embedded_find(const Embedded *files, Str name)
{
    for (; files->name; files++)
        if (str_is(name, files->name))
            return files;
    return NULL;
}
