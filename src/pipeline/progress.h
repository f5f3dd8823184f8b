/* What aligning and merging share: progress while a run lasts, and its end. */
#pragma once
#include "output/output.h"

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
    uint64_t reads;                                                                /* so far */
    Tally *tally; /* the workers' sum, once they have ended */
    Warnings warnings;
    const RecordSort *sort; /* or NULL */
    double seconds[ACTIVITIES], cpu_seconds[ACTIVITIES];
    double aligning_cpu_seconds; /* of every thread, those that read ahead too; 0 when nothing was aligned */
} Report;

/* Counts a batch's reads, and now and then logs the progress, which is from 0 to 1, or negative when unknown. */
void report_batch(Report *report, uint32_t reads, double progress);

/* What follows the last batch: writes the sorted records, the metrics and the statistics, and ends the files. Of
 * `facts`, the caller gives the command line, the index and the inputs. `expected` is as find_warnings takes it. */
MUST_CHECK bool report_finish(Report *report, Output *output, RunFacts facts, const Orientation *expected,
                              Error *error);
void report_summary(const Report *report);
