/* Many samples in one process, each into files of its own, with the index and the annotations loaded once. */
#pragma once
#include "pipeline/pipeline.h"

/* Borrows all that it points to. */
typedef struct {
    const RunOptions *runs; /* one for each sample; they differ only in their inputs and their outputs' names */
    int count;
    const char *table_path; /* for the figures of all samples; or NULL */
} SamplesOptions;

/* Makes any missing folders. Each sample gets the files that pipeline_run would give it, or none. One that fails is
 * logged, and the rest go on; then this fails at the end. */
MUST_CHECK bool samples_run(const SamplesOptions *options, Error *error);
