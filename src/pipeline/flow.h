/* A parcel holds one batch and all that is made of it. There is a fixed pool of them, which bounds the queues that
 * carry them between threads.
 *
 *   FREE -> cutter -> WORK -> worker [-> GPU -> delegator -> WORK -> worker] -> channel -> writer -> FREE
 *
 * A trial takes the places of the cutter and the writer, with a channel of its own. A parcel belongs to the thread that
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
    PARCEL_CUT,     /* its chunk holds the reads */
    PARCEL_PARSED,  /* `batch` is set */
    PARCEL_ALIGNED, /* its job has results */
    PARCEL_END,     /* the input has ended */
    PARCEL_FAILED,  /* the batch is bad, or couldn't be encoded; the error waits its turn, so that the earliest one is
                     reported */
} ParcelState;

/* In seconds: on the clock, and of the calling thread's CPU time. */
typedef struct {
    double wall, cpu;
} Times;

/* Parcels that come back in the order in which they were begun. The flow's lock guards it. */
typedef struct {
    struct Run *run;
    bool is_urgent; /* its parcels go ahead of others in the queues, and may be the last free ones */
    struct Parcel *done;
    uint64_t begun, taken;
    Times *spent; /* for each activity: where its parcels' times are added up */
} Channel;

typedef struct Parcel {
    struct Parcel *next;
    struct Run *run; /* NULL while it is free */
    Channel *channel;
    uint64_t number;     /* its place in that */
    uint64_t turn;       /* its place in the queues */
    uint64_t first_read; /* how many reads the run has before its batch */
    ParcelState state;
    bool is_trial; /* aligned only to infer the model, and not encoded */
    bool is_last;  /* the cutter begins no more */
    struct Input *input;
    uint64_t check;         /* the number of the last check of the insert models that lies before it */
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
} Parcel;

typedef enum { QUEUE_FREE, QUEUE_WORK, QUEUE_GPU, QUEUE_COUNT } QueueId;

/* Zeroed, it can be freed. */
typedef struct {
    Parcel *parcels;
    int parcel_count;

    pthread_mutex_t lock; /* guards the rest */
    struct {
        Parcel *first; /* sorted by turn, so that what the writer needs next is done first */
        pthread_cond_t changed;
    } queues[QUEUE_COUNT];
    int free_count;
    uint64_t begun;
    pthread_cond_t parcel_is_done;
    bool stopped;
    Error error;
} Flow;

/* Has a few more parcels for trials. */
MUST_CHECK bool flow_init(Flow *flow, int parcel_count, Error *error);

/* Every thread must have ended, and every run's parcels be free or reclaimed. */
void flow_free(Flow *flow);

/* Takes a free parcel as the channel's next. NULL once the flow has stopped, or when there is none and it mustn't wait.
 */
Parcel *flow_begin(Flow *flow, Channel *channel, bool waits);

void flow_put(Flow *flow, QueueId queue, Parcel *parcel);

/* Hands the parcel to its channel, which needn't exist any longer once the flow has stopped. */
void flow_finish(Flow *flow, Parcel *parcel);

/* Lets go of the parcel's reads, and frees it for another batch. */
void flow_recycle(Flow *flow, Parcel *parcel);

/* Waits for a parcel. NULL once the flow has stopped. */
Parcel *flow_take(Flow *flow, QueueId queue);

/* Never waits: `*parcel` may be NULL, as it always is unless `wanted`. False once the flow has stopped. */
bool flow_poll(Flow *flow, QueueId queue, bool wanted, Parcel **parcel);

/* Wakes and ends every thread. `error` is NULL for an ordinary end; only the first stop's counts. */
void flow_stop(Flow *flow, const Error *error);

/* Fails once the flow has stopped. */
MUST_CHECK bool flow_check(Flow *flow, Error *error);

/* After a stop, when no thread works on the run's parcels any more: lets go of their reads. */
void flow_reclaim(Flow *flow, const struct Run *run);

/* Waits for the channel's next batch. NULL, with `error` filled, once the flow has stopped. */
MUST_CHECK Parcel *flow_take_done(Flow *flow, Channel *channel, Error *error);

/* Lends the parcel some of a window's reads. */
void parcel_take_reads(Parcel *parcel, Window *window, const ReadBatch *reads, uint32_t first, uint32_t end);

MUST_CHECK bool start_thread(pthread_t *handle, void *(*body)(void *), void *argument, Error *error);

Times times_now(void);

/* Adds the time since `*since`, and restarts that clock. */
void times_add_since(Times *sum, Times *since);
