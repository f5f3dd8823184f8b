/* Where the records of a run or a merge go: through the sort if there is one, into the files, and into the reports. */
#pragma once
#include "annotations.h"
#include "genes/expression.h"
#include "output/output.h"
#include "pipeline/postprocessing.h"
#include "progress.h"

/* Zeroed, it can be closed. */
typedef struct {
    const OutputOptions *options;
    const Postprocessing *post;
    Output *output;
    SortCard *sort_card;            /* the caller may lend one before sink_start */
    const Index *index;             /* from sink_start on */
    const Annotations *annotations; /* likewise */
    RecordSort *sort;               /* likewise; NULL for unsorted output */
    Recalibration *recalibration;   /* likewise, and NULL without known sites */
    Qc *qc;                         /* likewise; NULL without statistics */
    Expression *expression;         /* likewise; NULL unless it is RNA-seq */
    char sort_folder[PATH_MAX];
} Sink;

/* Creates the files, and checks the sort's folder. Borrows the options. Call sink_close even after a failure. */
MUST_CHECK bool sink_open(Sink *sink, const OutputOptions *options, const Postprocessing *post, InputPaths inputs,
                          Error *error);

/* For the card that such a sink's sort could use, with the host's reference to be copied there. */
SortCardOptions sink_sorting(const OutputOptions *options, const Postprocessing *post, const Index *index, int card);

/* Writes the header, with `given_lines` as header_lines_add made them, and starts the sort. Borrows the index and the
 * annotations. */
MUST_CHECK bool sink_start(Sink *sink, const Index *index, const Annotations *annotations, const char *given_lines,
                           Error *error);

/* After sink_start: a tally that counts what the reports need. The caller owns the result. */
MUST_CHECK Tally *sink_new_tally(const Sink *sink, Error *error);

/* Between batches: fails if work in the background has, so that the run ends early. Any thread may ask. */
MUST_CHECK bool sink_check(const Sink *sink, Error *error);

/* What follows the last batch: writes the sorted records and the reports, and ends the files. Of `facts`, the caller
 * gives the command line, the index, the inputs and the threshold. `expected` is as find_warnings takes it. */
MUST_CHECK bool sink_finish(Sink *sink, Progress *progress, RunFacts facts, const Orientation *expected, Error *error);

void sink_close(Sink *sink);
