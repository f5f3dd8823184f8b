/* A fixed pool of batch slots, and the queues that carry them between threads. The pool bounds every queue.
 *
 *   FREE -> cutter -> WORK -> worker [-> GPU -> delegator -> WORK -> worker] -> DONE -> writer -> FREE
 *
 * A slot belongs to the thread that took it last. */
#pragma once
#include <pthread.h>

#include "align/align.h"
#include "input/reader.h"
#include "mixed_batch.h"
#include "output/encoder.h"
#include "progress.h"

typedef enum {
    SLOT_CUT,     /* its chunk holds the reads */
    SLOT_PARSED,  /* `batch` is set */
    SLOT_ALIGNED, /* its job has results */
    SLOT_END,     /* the input has ended */
    SLOT_FAILED,  /* the input is bad; the error waits its turn, so that the earliest one is reported */
} SlotState;

/* In seconds: on the clock, and of the calling thread's CPU time. */
typedef struct {
    double wall, cpu;
} Times;

typedef struct Slot {
    struct Slot *next;
    uint64_t number;     /* its batch's place in the run */
    uint64_t first_read; /* how many reads the run has before its batch */
    SlotState state;
    bool is_trial; /* aligned only to infer the model, and not encoded */
    const struct Input *input;
    ReadChunk *chunk;
    ReadBatch batch; /* borrows a chunk's arrays */
    Job *job;
    MixedBatch mixed;
    EncodedBatch encoded;
    double progress;         /* as reader_progress, after this batch */
    Times spent[ACTIVITIES]; /* added up over all the slot's batches */
    Error error;
} Slot;

typedef enum { QUEUE_FREE, QUEUE_WORK, QUEUE_GPU, QUEUE_DONE, QUEUE_COUNT } QueueId;

/* Zeroed, it can be freed. */
typedef struct {
    Slot *slots;
    int slot_count;
    uint64_t begun; /* the cutting thread's */

    pthread_mutex_t lock; /* guards the rest */
    struct {
        Slot *first; /* sorted by number, so that what the writer needs next is done first */
        pthread_cond_t changed;
    } queues[QUEUE_COUNT];
    uint64_t next_done;
    bool stopped;
    Error error;
} Flow;

MUST_CHECK bool flow_init(Flow *flow, int slot_count, Error *error);

/* Every thread must have ended. */
void flow_free(Flow *flow);

/* Waits for a free slot, and gives it the next number. NULL once the flow has stopped. */
Slot *flow_begin(Flow *flow);

void flow_put(Flow *flow, QueueId queue, Slot *slot);

/* Waits for a slot; from QUEUE_DONE, for the next in input order. NULL once the flow has stopped. */
Slot *flow_take(Flow *flow, QueueId queue);

/* Never waits: `*slot` may be NULL, as it always is unless `wanted`. False once the flow has stopped. */
bool flow_poll(Flow *flow, QueueId queue, bool wanted, Slot **slot);

/* Wakes and ends every thread. `error` is NULL for an ordinary end; only the first stop's counts. */
void flow_stop(Flow *flow, const Error *error);

/* Waits for the next batch in input order. NULL, with `error` filled, when it is bad or a thread has failed. */
MUST_CHECK Slot *flow_take_done(Flow *flow, Error *error);

Times times_now(void);

/* Adds the time since `*since`, and restarts that clock. */
void times_add_since(Times *sum, Times *since);
