/* Blocks of a file's text, filled by several threads at once and taken by one, in the file's order. */
#pragma once
#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>

#include "support/buffer.h"

enum {
    BLOCK_BYTES = 1 << 19,    /* a block is still in the L2 cache when it is inspected */
    BLOCK_HEADROOM = 1 << 16, /* before the text, for the unfinished end of the block before */
    BLOCK_SLACK = 64,         /* after the text, so that loops can work in whole vectors */
    MAX_READ_AHEAD_BYTES = 1 << 30,
};

typedef struct BlockQueue BlockQueue;

typedef struct Block {
    char *text; /* inside `memory` */
    size_t size;
    int64_t file_position; /* about how far into the file the block ends, for progress */
    Buffer notes[2];       /* the inspector's and the taker's; they stay with the block when it is reused */
    Buffer joined; /* the taker's, for an unfinished end that outgrows the headroom; the last release frees it */

    BlockQueue *queue;
    struct Slab *slab;
    struct Block *next;
    atomic_int references;
    bool published;
    alignas(64) char memory[BLOCK_HEADROOM + BLOCK_BYTES + BLOCK_SLACK];
} Block;

/* Looks at a block on the thread that filled it, which spares the taker that work. */
typedef bool BlockInspector(Block *block, Error *error);

/* `inspect` may be NULL. The caller owns the result. On failure, returns NULL. */
MUST_CHECK BlockQueue *block_queue_new(BlockInspector *inspect, Error *error);

/* For the thread that fills the queue, before its first block. */
void block_queue_stop_inspecting(BlockQueue *queue);

/* Frees every block, held or not. Accepts NULL. */
void block_queue_free(BlockQueue *queue);

/* Takes the next `count` places, once the taker is near enough. A caller must have published its earlier blocks. */
MUST_CHECK bool block_queue_reserve(BlockQueue *queue, Block **blocks, size_t count, Error *error);
MUST_CHECK bool block_publish(Block *block, Error *error);

/* No more blocks will come. */
void block_queue_finish(BlockQueue *queue);

/* Makes every call fail from now on. The first error is kept. */
void block_queue_fail(BlockQueue *queue, const Error *error);
MUST_CHECK bool block_queue_check(BlockQueue *queue, Error *error);

/* `*block` is NULL at the end. The caller holds one reference to it. */
MUST_CHECK bool block_queue_take(BlockQueue *queue, Block **block, Error *error);

/* Whether block_queue_take would return at once, after waiting at most this long for that. */
bool block_queue_wait(BlockQueue *queue, int milliseconds);

/* Sets how many blocks may be read ahead. */
void block_queue_set_limit(BlockQueue *queue, size_t blocks);

/* Lets a full queue read further ahead. False when it is full at MAX_READ_AHEAD_BYTES. */
bool block_queue_widen(BlockQueue *queue);

/* For the taker: puts bytes before the block's text, and returns where they start. The text then follows them, in
 * `joined` if need be. NULL on failure. */
MUST_CHECK char *block_prepend(Block *block, const char *bytes, size_t count, Error *error);

/* Readies the block, and those made with it, for a card to write into. The queue unpins them when it is freed. */
void block_pin(Block *block, void (*pin)(void *memory, size_t bytes), void (*unpin)(void *memory));

bool block_is_pinned(const Block *block);

static inline void block_retain(Block *block) {
    block->references++;
}

/* From any thread. The last release gives the block back for reuse. Accepts NULL. */
void block_release(Block *block);
