/* What the threads of one run share. Apart from the flow and the inputs, nothing changes while others can see
 * it. */
#pragma once
#include "aligners.h"
#include "flow.h"
#include "insert_check.h"
#include "sink.h"

typedef struct Input {
    const InputOptions *options;
    Reader *reader;
    const char *read_group; /* the ID for its records; NULL when they have none, or their own */
    char *group_prefix;     /* of their own IDs, when those need one; else NULL */
    bool has_model;         /* it may have pairs, and the settings use a mate's place */
    InsertModels models;
    InsertCheck check;

    /* The cutter's. The first window is read during start-up, and gives the batch size and the first insert models. */
    Window *window; /* the latest; NULL once its reads are sent */
    uint32_t window_sent;
    double progress;
    bool ended;
} Input;

typedef struct Run {
    const RunOptions *options;
    char *index_path;
    Input inputs[MAX_INPUTS];
    int input_count;
    Buffer header_lines; /* the options' and the inputs' own, with a NUL past the size */
    Postprocessing post; /* the options', with the sort's share of the memory */
    char collation_folder[PATH_MAX];
    Sink sink;
    Aligners aligners;
    uint32_t batch_reads;
    Flow flow;
    Channel channel; /* from the cutter to the writer */
} Run;

typedef struct {
    Run *run;
    pthread_t handle;
    int number;   /* workers come first */
    Tally *tally; /* a worker's; whoever joins it frees this */
    Gpu *gpu;     /* a delegator's */
    Times busy;   /* while that card had a batch in flight */
} Thread;

/* Opens the files and the aligners, reads the first windows, and writes the header. Call run_free even after a failure.
 */
MUST_CHECK bool run_start(Run *run, Error *error);
void run_free(Run *run);

/* Each takes its Thread, and ends when the flow stops. */
void *cutter_main(void *argument);
void *worker_main(void *argument);
void *delegator_main(void *argument);

/* From any thread: makes whatever waits on a pipe fail promptly. */
void run_cancel_reading(Run *run);
