/* What aligning and merging share: progress while a run lasts, and its summary. */
#pragma once
#include "sort/sort.h"
#include "statistics/statistics.h"

/* What a thread's time is charged to. The log and the statistics call these stages. */
typedef enum {
    ACTIVITY_READ,
    ACTIVITY_PARSE,
    ACTIVITY_CPU, /* seeding or the whole alignment */
    ACTIVITY_GPU,
    ACTIVITY_ENCODE,
    ACTIVITY_WRITE,
    ACTIVITIES
} Activity;

typedef struct {
    bool paired;
    double started, aligning_since, marking_since, sorted_output_since, last_line; /* on clock_seconds */
    double pass_since; /* later than aligning_since in RNA-seq's second pass */
    uint64_t reads;    /* of this pass, so far */
    Tally *tally;      /* the workers' sum, once they have ended */
    Warnings warnings;
    const RnaFigures *rna;  /* or NULL */
    const RecordSort *sort; /* or NULL */
    double seconds[ACTIVITIES], cpu_seconds[ACTIVITIES];
    double aligning_cpu_seconds; /* of every thread, those that read ahead too; 0 when nothing was aligned */
} Progress;

/* Comes before a pass's first batch. */
void progress_start_pass(Progress *progress);

/* Counts a batch's reads, and now and then logs the progress. The share is from 0 to 1, or negative when unknown. */
void progress_add_batch(Progress *progress, uint32_t reads, double share_done);

/* Logs the counts of the reads and the sort. */
void progress_summarize(const Progress *progress);

/* After the clean-up, so that the time includes it: logs the time and the warnings. Needs neither tally nor sort. */
void progress_log_end(const Progress *progress);

/* The warnings alone. */
void progress_log_warnings(const Progress *progress);
