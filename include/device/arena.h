/* A block of a device's memory, handed out in pieces. Lasting lists grow from one end, and short-lived ones from the
 * other. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum { ARENA_ALIGNMENT = 256 };

typedef struct {
    char *memory;
    size_t size, lasting, brief; /* the bytes taken at each end */
    bool exhausted;              /* a request failed, and gave NULL */
} Arena;

static inline size_t arena_room(const Arena *arena) {
    return arena->size / ARENA_ALIGNMENT * ARENA_ALIGNMENT - arena->lasting - arena->brief;
}

static inline void *arena_take(Arena *arena, size_t bytes, bool lasting) {
    bytes = (bytes + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    arena->exhausted |= bytes > arena_room(arena);
    if (arena->exhausted)
        return NULL;
    *(lasting ? &arena->lasting : &arena->brief) += bytes;
    return arena->memory + (lasting ? arena->lasting - bytes : arena->lasting + arena_room(arena));
}

/* Memory for work that is queued before anything else is taken, and done with by then. */
static inline void *arena_borrow(Arena *arena, size_t bytes) {
    size_t brief = arena->brief;
    void *memory = arena_take(arena, bytes, false);
    arena->brief = brief;
    return memory;
}

#define TAKE_LASTING(arena, array, count) ((array) = arena_take(arena, (size_t)(count) * sizeof *(array), true))
#define TAKE_BRIEF(arena, array, count) ((array) = arena_take(arena, (size_t)(count) * sizeof *(array), false))
