/* What came of each of many samples: the log's lines, and the table of them all. */
#pragma once
#include "pipeline/samples.h"
#include "run.h"
#include "statistics/sample_table.h"

/* Zeroed, it can be freed. */
typedef struct {
    const SamplesOptions *options;
    SampleRow *rows; /* in the order of the runs */
    atomic_int ended, failed;
    OutputOptions table_options;
    Output *table; /* or NULL */
} SampleSummary;

/* Creates the table's file, which replaces no input. Borrows the options. Call summary_free even after a failure. */
MUST_CHECK bool summary_open(SampleSummary *summary, const SamplesOptions *options, const char *index_path,
                             Error *error);

/* From the thread of one of the options' runs, before it is freed. `problem` is NULL when it has finished. */
void summary_add(SampleSummary *summary, const Run *run, const Error *problem);

/* Writes the table, and fails if any sample has. */
MUST_CHECK bool summary_finish(SampleSummary *summary, Error *error);
void summary_free(SampleSummary *summary);
