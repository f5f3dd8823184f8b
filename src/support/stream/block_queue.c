#include "support/stream/block_queue.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "support/pages.h"

enum { READ_AHEAD_BYTES = 24 << 20 }; /* two large batches, so that cutting one seldom waits */

enum { SLAB_BLOCKS = 32 };

/* Blocks are made many at a time, as one is too small for huge pages. */
typedef struct Slab {
    Pages pages; /* which hold the slab itself */
    struct Slab *next;
    int used;
    pthread_mutex_t pinning;     /* guards the next */
    void (*unpin)(void *memory); /* NULL until it is pinned */
    Block blocks[SLAB_BLOCKS];
} Slab;

struct BlockQueue {
    BlockInspector *inspect;
    pthread_mutex_t lock;
    pthread_cond_t has_room, has_block;
    Block *first, *last; /* reserved and not yet taken */
    size_t length, limit;
    Block *spare;
    Slab *slabs;
    bool finished, failed;
    Error error;
};

BlockQueue *block_queue_new(BlockInspector *inspect, Error *error) {
    BlockQueue *queue = allocate_zeroed(1, sizeof *queue, error);
    if (!queue)
        return NULL;
    *queue = (BlockQueue){.inspect = inspect,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .has_room = PTHREAD_COND_INITIALIZER,
                          .limit = READ_AHEAD_BYTES / BLOCK_BYTES};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->has_block, &attributes);
    pthread_condattr_destroy(&attributes);
    return queue;
}

void block_queue_stop_inspecting(BlockQueue *queue) {
    queue->inspect = NULL;
}

void block_queue_free(BlockQueue *queue) {
    while (queue && queue->slabs) {
        Slab *slab = queue->slabs;
        queue->slabs = slab->next;
        for (Block *block = slab->blocks; block < slab->blocks + slab->used; block++) {
            buffer_free(&block->notes[0]);
            buffer_free(&block->notes[1]);
            buffer_free(&block->joined);
        }
        if (slab->unpin)
            slab->unpin(slab);
        Pages pages = slab->pages;
        pages_free(&pages);
    }
    free(queue);
}

static bool unlock_and_check(BlockQueue *queue, Error *error) {
    bool failed = queue->failed;
    if (failed)
        *error = queue->error;
    pthread_mutex_unlock(&queue->lock);
    return !failed;
}

static Block *new_block(BlockQueue *queue, Error *error) {
    if (!queue->slabs || queue->slabs->used == SLAB_BLOCKS) {
        Pages pages = {0};
        if (!pages_reserve(&pages, sizeof(Slab), error))
            return NULL;
        Slab *slab = pages.data;
        slab->pages = pages;
        slab->pinning = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        slab->next = queue->slabs;
        queue->slabs = slab;
    }
    Block *block = &queue->slabs->blocks[queue->slabs->used++];
    block->queue = queue;
    block->slab = queue->slabs;
    block->text = block->memory + BLOCK_HEADROOM;
    return block;
}

static Block *append_block(BlockQueue *queue, Error *error) {
    Block *block = queue->spare ? queue->spare : new_block(queue, error);
    if (!block)
        return NULL;
    queue->spare = block->next;
    block->size = 0;
    block->next = NULL;
    block->references = 1;
    block->published = false;
    *(queue->first ? &queue->last->next : &queue->first) = block;
    queue->last = block;
    queue->length++;
    return block;
}

bool block_queue_reserve(BlockQueue *queue, Block **blocks, size_t count, Error *error) {
    pthread_mutex_lock(&queue->lock);
    while (queue->length >= queue->limit && !queue->failed)
        pthread_cond_wait(&queue->has_room, &queue->lock);
    bool ok = true;
    for (size_t i = 0; i < count && ok; i++) {
        blocks[i] = append_block(queue, error);
        ok = blocks[i] != NULL;
    }
    return unlock_and_check(queue, error) && ok;
}

bool block_publish(Block *block, Error *error) {
    BlockQueue *queue = block->queue;
    if (queue->inspect && !queue->inspect(block, error))
        return false;
    pthread_mutex_lock(&queue->lock);
    block->published = true;
    if (block == queue->first)
        pthread_cond_signal(&queue->has_block);
    return unlock_and_check(queue, error);
}

void block_queue_finish(BlockQueue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->finished = true;
    pthread_cond_signal(&queue->has_block);
    pthread_mutex_unlock(&queue->lock);
}

void block_queue_fail(BlockQueue *queue, const Error *error) {
    pthread_mutex_lock(&queue->lock);
    if (!queue->failed)
        queue->error = *error;
    queue->failed = true;
    pthread_cond_signal(&queue->has_block);
    pthread_cond_broadcast(&queue->has_room);
    pthread_mutex_unlock(&queue->lock);
}

bool block_queue_check(BlockQueue *queue, Error *error) {
    pthread_mutex_lock(&queue->lock);
    return unlock_and_check(queue, error);
}

static bool can_take(const BlockQueue *queue) {
    return queue->failed || (queue->first ? queue->first->published : queue->finished);
}

bool block_queue_take(BlockQueue *queue, Block **block, Error *error) {
    pthread_mutex_lock(&queue->lock);
    while (!can_take(queue))
        pthread_cond_wait(&queue->has_block, &queue->lock);
    *block = queue->failed ? NULL : queue->first;
    if (*block) {
        queue->first = (*block)->next;
        queue->length--;
        pthread_cond_signal(&queue->has_room);
    }
    return unlock_and_check(queue, error);
}

bool block_queue_wait(BlockQueue *queue, int milliseconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    int64_t nanoseconds = deadline.tv_nsec + milliseconds * INT64_C(1000000);
    deadline.tv_sec += nanoseconds / 1000000000;
    deadline.tv_nsec = nanoseconds % 1000000000;
    pthread_mutex_lock(&queue->lock);
    for (int status = 0; status == 0 && !can_take(queue);)
        status = pthread_cond_timedwait(&queue->has_block, &queue->lock, &deadline);
    bool ready = can_take(queue);
    pthread_mutex_unlock(&queue->lock);
    return ready;
}

void block_queue_set_limit(BlockQueue *queue, size_t blocks) {
    pthread_mutex_lock(&queue->lock);
    queue->limit = blocks;
    pthread_cond_broadcast(&queue->has_room);
    pthread_mutex_unlock(&queue->lock);
}

bool block_queue_widen(BlockQueue *queue) {
    const size_t most = MAX_READ_AHEAD_BYTES / BLOCK_BYTES;
    pthread_mutex_lock(&queue->lock);
    bool at_most = queue->length >= most;
    if (queue->length >= queue->limit)
        queue->limit = 2 * queue->limit < most ? 2 * queue->limit : most;
    pthread_cond_signal(&queue->has_room);
    pthread_mutex_unlock(&queue->lock);
    return !at_most;
}

char *block_prepend(Block *block, const char *bytes, size_t count, Error *error) {
    if (count <= BLOCK_HEADROOM)
        return count > 0 ? memcpy(block->text - count, bytes, count) : block->text;
    if (!buffer_reserve(&block->joined, count + block->size + BLOCK_SLACK, error))
        return NULL;
    memcpy(mempcpy(block->joined.data, bytes, count), block->text, block->size + BLOCK_SLACK);
    return block->joined.data;
}

void block_pin(Block *block, void (*pin)(void *memory, size_t bytes), void (*unpin)(void *memory)) {
    Slab *slab = block->slab;
    pthread_mutex_lock(&slab->pinning);
    if (!slab->unpin) {
        pages_populate(&slab->pages); /* or the card's driver would, while other threads wait for it */
        pin(slab, sizeof *slab);
        slab->unpin = unpin;
    }
    pthread_mutex_unlock(&slab->pinning);
}

bool block_is_pinned(const Block *block) {
    pthread_mutex_lock(&block->slab->pinning);
    bool is_pinned = block->slab->unpin != NULL;
    pthread_mutex_unlock(&block->slab->pinning);
    return is_pinned;
}

void block_release(Block *block) {
    if (!block || --block->references > 0)
        return;
    buffer_free(&block->joined);
    BlockQueue *queue = block->queue;
    pthread_mutex_lock(&queue->lock);
    block->next = queue->spare;
    queue->spare = block;
    pthread_mutex_unlock(&queue->lock);
}
