/* The set of interned objects: open addressing with linear probing. */
#include "shape/intern.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

typedef struct InternSlot {
    uint64_t hash;
    void *object;
} InternSlot;

void *intern_find(const InternTable *table, uint64_t hash, InternEqual *equal, const void *wanted)
{
    if (!table->capacity)
        return NULL;
    size_t mask = table->capacity - 1;
    for (size_t i = hash & mask; table->slots[i].object; i = (i + 1) & mask)
        if (table->slots[i].hash == hash && equal(table->slots[i].object, wanted))
            return table->slots[i].object;
    return NULL;
}

static void place(InternSlot *slots, size_t capacity, InternSlot slot)
{
    size_t i = slot.hash & (capacity - 1);
    while (slots[i].object)
        i = (i + 1) & (capacity - 1);
    slots[i] = slot;
}

static Status grow(InternTable *table)
{
    size_t capacity = table->capacity ? table->capacity * 2 : FIRST_CAPACITY;
    InternSlot *slots = calloc(capacity, sizeof *slots);
    NEED(slots);
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].object)
            place(slots, capacity, table->slots[i]);
    free(table->slots);
    table->slots = slots;
    table->capacity = capacity;
    return STATUS_OK;
}

Status intern_add(InternTable *table, uint64_t hash, void *object)
{
    if (table->count * 2 >= table->capacity)
        TRY(grow(table));
    place(table->slots, table->capacity, (InternSlot){hash, object});
    table->count++;
    return STATUS_OK;
}

void intern_clear(InternTable *table)
{
    free(table->slots);
    *table = (InternTable){0};
}
