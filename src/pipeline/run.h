/* What the threads of one run share. Apart from the flow, nothing changes while others can see it. */
#pragma once
#include "engines.h"
#include "flow.h"

/* The input's first fragments. They are read during start-up, and give the batch size and the insert model. */
typedef struct {
    ReadChunk *chunk;
    const ReadBatch *batch; /* NULL when there are none */
    uint32_t fragments;
    double progress;
} Head;

typedef struct {
    const RunOptions *options;
    char *index_path;
    Reader *reader;
    Output *output;
    Engines engines;
    Head head;
    uint32_t batch_size; /* in fragments */
    InsertModel model;
    Flow flow;
} Run;

typedef struct {
    Run *run;
    pthread_t handle;
    int number;          /* workers come first */
    Tally *tally;        /* a worker's; whoever joins it frees this */
    Gpu *gpu;            /* a delegator's */
    double busy_seconds; /* how long that card had a batch in flight */
} Thread;

/* Opens the files and the engines, reads the head, and writes the header. Call run_free even after a failure. */
MUST_CHECK bool run_start(Run *run, Error *error);
void run_free(Run *run);

/* Each takes its Thread, and ends when the flow stops. */
void *cutter_main(void *argument);
void *worker_main(void *argument);
void *delegator_main(void *argument);

/* Sends the head's next batch, from fragment `*sent` on, to the workers. Does nothing once the flow has stopped. */
void send_head_batch(Run *run, bool is_trial, uint32_t *sent);

/* Sets and logs the run's insert model. The workers must be running, and the cutter not yet. */
MUST_CHECK bool choose_insert_model(Run *run, Error *error);

static inline uint32_t reads_per_fragment(const RunOptions *options) {
    return options->output.paired ? 2 : 1;
}
