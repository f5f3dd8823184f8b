/* What aligns the batches: the index, the cards, the workers and the delegators. It serves one run, or the runs of many
 * samples, several at once. */
#pragma once
#include "aligners.h"
#include "annotations.h"
#include "flow.h"
#include "output/card_deflaters.h"
#include "shared_junctions.h"

enum { MAX_RUNS_AT_ONCE = 8 };

typedef struct {
    struct Crew *crew;
    pthread_t handle;
    int number; /* workers come first */
    Gpu *gpu;   /* a delegator's */
    Times busy; /* while that card had a batch in flight */
} Thread;

typedef struct Crew {
    const RunOptions *options; /* of any of its runs, which differ only in their files and their share of the memory */
    char *index_path;
    Aligners aligners;
    Annotations annotations;
    SharedJunctions annotated_junctions;
    CardDeflaters deflaters[MAX_RUNS_AT_ONCE]; /* one for each run that is under way */
    CardFormatters formatters;
    SortCard *sort_card; /* or NULL */
    Flow flow;

    pthread_mutex_t halting; /* guards the rest */
    Thread *threads;
    int thread_count;
    Times cards_busy; /* once it has halted */
} Crew;

/* Only finds the index. Borrows the options. Call crew_close even after a failure. */
MUST_CHECK bool crew_init(Crew *crew, const RunOptions *options, Error *error);

/* Opens the devices and the index. */
MUST_CHECK bool crew_load(Crew *crew, Error *error);

/* Readies the aligners for about `expected_reads` in all, or for any number when that is 0, and starts the threads. */
MUST_CHECK bool crew_start(Crew *crew, uint64_t expected_reads, int runs_at_once, Error *error);

/* Fails when no further run could succeed, as after a card's failure. */
MUST_CHECK bool crew_check(Crew *crew, Error *error);

/* Stops the flow, and waits for the threads. Any other thread may call it, and more than once. */
void crew_halt(Crew *crew);

/* After it has halted: logs the cards' profiles. */
void crew_report(const Crew *crew);

/* Its runs must have been freed. */
void crew_close(Crew *crew);

/* Each takes its Thread, and ends when the flow stops. */
void *worker_main(void *argument);
void *delegator_main(void *argument);
