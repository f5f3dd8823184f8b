/* The raw bytes of a file or pipe, with a small look-ahead. One thread reads; any may cancel. */
#pragma once
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "support/file_stamp.h"
#include "support/replay.h"

enum { SOURCE_BUFFER_BYTES = 1 << 18 }; /* several BGZF blocks, and within the L2 cache */

typedef struct {
    char *name; /* for messages */
    int descriptor, cancel_event;
    FileStamp stamp;
    const Replay *copy;         /* takes all that is read; or NULL */
    int64_t size;               /* negative unless this is a regular file */
    atomic_int_fast64_t offset; /* of the next byte that the descriptor gives */
    bool ended;
    bool lacks_end_block; /* BGZF that ends on a whole block; a decoder sets it */
    uint8_t *next;        /* the look-ahead, inside `buffer`; a consumer moves it with source_skip */
    size_t available;
    uint8_t buffer[SOURCE_BUFFER_BYTES];
} Source;

/* "-" is stdin. Never waits for a FIFO's writer. `replay` is NULL, or is borrowed, and its second use opens the same
 * bytes again. The caller owns the result. On failure, returns NULL. */
MUST_CHECK Source *source_open(const char *path, Replay *replay, Error *error);

/* Makes at least `wanted` bytes available, unless the file ends first. */
MUST_CHECK bool source_peek(Source *source, size_t wanted, Error *error);

static inline void source_skip(Source *source, size_t count) {
    source->next += count;
    source->available -= count;
}

/* The offset of the next byte that a consumer gets. */
static inline int64_t source_position(const Source *source) {
    return source->offset - (int64_t)source->available;
}

/* Reads `capacity` bytes, or all that are left. */
MUST_CHECK bool source_read(Source *source, void *bytes, size_t capacity, size_t *count, Error *error);

/* Reads exactly `count` bytes of a regular file, and moves nothing. Threads may do so at once. */
MUST_CHECK bool source_read_at(const Source *source, void *bytes, size_t count, int64_t offset, Error *error);

/* Makes reads from a pipe fail, now and from now on. */
void source_cancel(Source *source);

/* Accepts NULL. */
void source_close(Source *source);
