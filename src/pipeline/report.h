/* What the log says of a run: progress while it lasts, and a summary at its end. */
#pragma once
#include "flow.h"

typedef struct {
    bool paired;
    double started, aligning_since, last_line; /* on clock_seconds */
    OutputCounts counts;
    double seconds[STAGE_COUNT];
} Report;

/* Counts a batch that has been written, and now and then logs the progress. */
void report_batch(Report *report, const Slot *slot);
void report_summary(const Report *report);
