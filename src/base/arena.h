/* A bump allocator whose blocks are freed together, so that error paths need no clean-up. */
#ifndef ONNXED_BASE_ARENA_H
#define ONNXED_BASE_ARENA_H

#include "base/status.h"

typedef struct ArenaChunk ArenaChunk;

/* A zeroed Arena is empty and ready. */
typedef struct {
    ArenaChunk *chunk;
    char *next;
    char *end;
    /* Stays set after a failed allocation. Builders of text and records yield empty results
     * instead of a status, and the owner checks this once before it acts on them. */
    bool failed;
} Arena;

/* Each returns memory aligned to 8 bytes, never NULL for a size of 0, and NULL on failure. */
void *arena_alloc(Arena *arena, size_t count, size_t size); /* Zeroed. */
void *arena_alloc_raw(Arena *arena, size_t size);           /* Not zeroed. */
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);

/* Drops every block but keeps a chunk for reuse, for an arena local to a loop's body. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

#define NEW(arena, Type) ((Type *)arena_alloc((arena), 1, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_alloc((arena), (count), sizeof(Type)))
#define COPY_ARRAY(arena, items, count) arena_copy((arena), (items), (count), sizeof(*(items)))

#endif
