/* A fixed pool of batch slots, and the queues that carry them between threads. The pool bounds every queue.
 *
 *   FREE -> cutter -> WORK -> worker [-> GPU -> delegator -> WORK -> worker] -> channel -> writer -> FREE
 *
 * A trial takes the places of the cutter and the writer, with a channel of its own. A slot belongs to the thread that
 * took it last. */
#pragma once
#include <pthread.h>

#include "align/align.h"
#include "input/reader.h"
#include "output/encoder.h"
#include "progress.h"
#include "subsets.h"
#include "window.h"

typedef enum {
    SLOT_CUT,     /* its chunk holds the reads */
    SLOT_PARSED,  /* `batch` is set */
    SLOT_ALIGNED, /* its job has results */
    SLOT_END,     /* the input has ended */
    SLOT_FAILED,  /* the batch is bad, or couldn't be encoded; the error waits its turn, so that the earliest one is
                     reported */
} SlotState;

/* In seconds: on the clock, and of the calling thread's CPU time. */
typedef struct {
    double wall, cpu;
} Times;

/* Slots that come back in the order in which they were begun. The flow's lock guards it. */
typedef struct {
    struct Run *run;
    bool is_urgent; /* its slots go ahead of others in the queues, and may be the last free ones */
    struct Slot *done;
    uint64_t begun, taken;
    Times *spent; /* for each activity: where its slots' times are added up */
} Channel;

typedef struct Slot {
    struct Slot *next;
    struct Run *run; /* NULL while it is free */
    Channel *channel;
    uint64_t number;     /* its place in that */
    uint64_t turn;       /* its place in the queues */
    uint64_t first_read; /* how many reads the run has before its batch */
    SlotState state;
    bool is_trial; /* aligned only to infer the model, and not encoded */
    bool is_last;  /* the cutter begins no more */
    const struct Input *input;
    const ModelSet *models; /* or NULL */
    Window *window;         /* held, when the reads are lent by one; else NULL */
    ReadChunk *chunk;
    ReadBatch batch; /* borrows a chunk's arrays */
    Job *job;
    Subsets subsets;
    EncodedBatch encoded;
    Buffer crossings;        /* in its place, in a first pass */
    double progress;         /* as reader_progress, after this batch */
    Times spent[ACTIVITIES]; /* on this batch */
    Error error;
} Slot;

typedef enum { QUEUE_FREE, QUEUE_WORK, QUEUE_GPU, QUEUE_COUNT } QueueId;

/* Zeroed, it can be freed. */
typedef struct {
    Slot *slots;
    int slot_count;

    pthread_mutex_t lock; /* guards the rest */
    struct {
        Slot *first; /* sorted by turn, so that what the writer needs next is done first */
        pthread_cond_t changed;
    } queues[QUEUE_COUNT];
    int free_count;
    uint64_t begun;
    pthread_cond_t slot_is_done;
    bool stopped;
    Error error;
} Flow;

/* Has a few more slots for trials. */
MUST_CHECK bool flow_init(Flow *flow, int slot_count, Error *error);

/* Every thread must have ended, and every run's slots be free or reclaimed. */
void flow_free(Flow *flow);

/* Takes a free slot as the channel's next. NULL once the flow has stopped, or when there is none and it mustn't wait.
 */
Slot *flow_begin(Flow *flow, Channel *channel, bool waits);

void flow_put(Flow *flow, QueueId queue, Slot *slot);

/* Hands the slot to its channel, which needn't exist any longer once the flow has stopped. */
void flow_finish(Flow *flow, Slot *slot);

/* Lets go of the slot's reads, and frees it for another batch. */
void flow_recycle(Flow *flow, Slot *slot);

/* Waits for a slot. NULL once the flow has stopped. */
Slot *flow_take(Flow *flow, QueueId queue);

/* Never waits: `*slot` may be NULL, as it always is unless `wanted`. False once the flow has stopped. */
bool flow_poll(Flow *flow, QueueId queue, bool wanted, Slot **slot);

/* Wakes and ends every thread. `error` is NULL for an ordinary end; only the first stop's counts. */
void flow_stop(Flow *flow, const Error *error);

/* Fails once the flow has stopped. */
MUST_CHECK bool flow_check(Flow *flow, Error *error);

/* After a stop, when no thread works on the run's slots any more: lets go of their reads. */
void flow_reclaim(Flow *flow, const struct Run *run);

/* Waits for the channel's next batch. NULL, with `error` filled, once the flow has stopped. */
MUST_CHECK Slot *flow_take_done(Flow *flow, Channel *channel, Error *error);

/* Lends the slot some of a window's reads. */
void slot_take_reads(Slot *slot, Window *window, const ReadBatch *reads, uint32_t first, uint32_t end);

MUST_CHECK bool start_thread(pthread_t *handle, void *(*body)(void *), void *argument, Error *error);

Times times_now(void);

/* Adds the time since `*since`, and restarts that clock. */
void times_add_since(Times *sum, Times *since);
