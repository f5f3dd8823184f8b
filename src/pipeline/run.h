/* What the threads of one run share. Apart from the flow and the cutter's notes, nothing changes while others can see
 * it. */
#pragma once
#include "align/insert_inference.h"
#include "aligners.h"
#include "flow.h"
#include "sink.h"

enum { LEADING_READS = 2 * INSERT_SAMPLE_PAIRS };

typedef struct Input {
    const InputOptions *options;
    Reader *reader;
    bool has_model; /* it may have pairs, and the settings use a mate's place */
    InsertModel model;

    /* Its first reads, whichever shard they are in. They are read during start-up, and give the batch size and the
     * insert model. There may be none. */
    ReadChunk *leading_chunk;
    ReadBatch leading;
    Buffer trial_reads; /* kept to the end, as workers may still hold some when the insert trial fails */
    double leading_progress;

    /* The cutter's. */
    uint32_t leading_sent;
    double progress;
    bool ended;
} Input;

typedef struct {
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
} Run;

typedef struct {
    Run *run;
    pthread_t handle;
    int number;   /* workers come first */
    Tally *tally; /* a worker's; whoever joins it frees this */
    Gpu *gpu;     /* a delegator's */
    Times busy;   /* while that card had a batch in flight */
} Thread;

/* Opens the files and the aligners, reads the leading reads, and writes the header. Call run_free even after a failure.
 */
MUST_CHECK bool run_start(Run *run, Error *error);
void run_free(Run *run);

/* Each takes its Thread, and ends when the flow stops. */
void *cutter_main(void *argument);
void *worker_main(void *argument);
void *delegator_main(void *argument);

/* Lends the slot a part of some parsed reads of the input. */
void slot_take_reads(Slot *slot, const Input *input, const ReadBatch *reads, uint32_t first, uint32_t end);

/* Of all the reads of a batch that is wholly aligned. */
BatchResults slot_results(const Slot *slot);

/* Sets and logs the inputs' insert models. The workers must be running, and the cutter not yet. */
MUST_CHECK bool choose_insert_models(Run *run, Error *error);

/* From any thread: makes whatever waits on a pipe fail promptly. */
void run_cancel_reading(Run *run);
