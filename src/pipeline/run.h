/* One sample's way from its inputs to its files. It has a thread that cuts, and the caller's thread writes. */
#pragma once
#include "crew.h"
#include "genes/crossings.h"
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

/* What one worker keeps for a run, from its first batch of it on. */
typedef struct {
    Encoder *encoder;
    Tally *tally;
} WorkerShare;

/* The caller sets the first four and `progress.started`, and zeroes the rest. */
typedef struct Run {
    const RunOptions *options;
    Crew *crew;
    int seat;           /* which of the crew's deflaters it uses; no other run that is under way has it */
    int neighbours;     /* how many other runs may be under way */
    size_t sort_memory; /* its share, or 0 for all that the options give */

    Input inputs[MAX_INPUTS];
    int input_count;
    Buffer header_lines; /* the options' and the inputs' own, with a NUL past the size */
    Postprocessing post; /* the options', with the sort's share of the memory */
    char collation_folder[PATH_MAX];
    Sink sink;
    uint32_t batch_reads;
    Shard shard; /* the options', but for a first pass */

    /* For RNA-seq. */
    const SharedJunctions *junctions; /* the crew's, until a first pass adds to them */
    SharedJunctions own_junctions;
    JunctionTally *candidates; /* during that pass; else NULL */
    Replay replays[MAX_INPUTS][READER_FILES];

    WorkerShare *shares; /* by the worker's number */
    Channel channel;     /* from the cutter to the writer */
    atomic_bool is_cancelled;
    Times spent[ACTIVITIES]; /* on its parcels; the flow's lock guards this */
    Progress progress;
} Run;

/* The steps, in their order. Call run_free even after a failure. */

/* Opens the files. The crew need only have found its index. */
MUST_CHECK bool run_open(Run *run, Error *error);

/* Reads the inputs' headers and first windows. */
MUST_CHECK bool run_read_openings(Run *run, Error *error);

/* Of this shard, going by how far those windows reach. 0 when that can't be told, as for a long pipe. */
uint64_t run_expected_reads(const Run *run);

/* Once the crew has started: makes any first pass, and writes the header. */
MUST_CHECK bool run_start(Run *run, Error *error);

/* Aligns and writes every batch. However it ends, none of the crew's threads touches the run afterwards. */
MUST_CHECK bool run_align(Run *run, Error *error);

/* Writes the sorted records and the reports, gives the files their names, and logs a summary. */
MUST_CHECK bool run_finish(Run *run, Error *error);
void run_free(Run *run);

/* Parts of those steps, which a first pass repeats. The first takes every batch through the crew. */
MUST_CHECK bool run_batches(Run *run, Error *error);
MUST_CHECK bool run_open_inputs(Run *run, Error *error);
void run_close_inputs(Run *run);

/* From any thread: makes whatever waits on a pipe fail promptly. */
void run_cancel_reading(Run *run);

/* Takes its Run. */
void *cutter_main(void *argument);
