/* Growth and sorting of lists. */
#include "base/list.h"

#include <stdlib.h>
#include <string.h>

bool list_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size)
{
    size_t larger = count < 2 ? 4 : count * 2;
    void *grown = arena_alloc_raw(arena, larger * item_size);
    if (!grown)
        return false;
    const void *old;
    memcpy(&old, items, sizeof old);
    if (count)
        memcpy(grown, old, count * item_size);
    memcpy(items, &grown, sizeof grown);
    *capacity = larger;
    return true;
}

void list_sort(void *items, size_t count, size_t item_size,
               int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, item_size, compare);
}
