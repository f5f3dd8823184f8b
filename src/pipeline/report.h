/* What is said of a run: progress while it lasts, and at its end the statistics and a summary. */
#pragma once
#include "run.h"

typedef struct {
    bool paired;
    double started, aligning_since, marking_since, sorted_output_since, last_line; /* on clock_seconds */
    uint64_t reads;                                                                /* so far */
    Tally *tally; /* the workers' sum, once they have ended */
    Warnings warnings;
    const RecordSort *sort; /* or NULL */
    double seconds[STAGE_COUNT];
} Report;

/* Counts a batch that has been written, and now and then logs the progress. */
void report_batch(Report *report, const Slot *slot);

/* Finds the warnings, and writes the metrics and the statistics that were asked for. */
MUST_CHECK bool report_to_files(Report *report, const Run *run, Error *error);
void report_summary(const Report *report);
