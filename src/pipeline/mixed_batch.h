/* A job holds pairs or single reads, so a batch with both goes through the engine twice: its pairs, then the rest. */
#pragma once
#include "batch/kept_results.h"
#include "batch/reads.h"

/* Zeroed, it can be freed. It is reused from batch to batch. */
typedef struct {
    bool pairs_are_done;
    ReadBatch part; /* owns its reads, and borrows the batch's text */
    KeptResults kept;
} Parts;

/* Sets `part` to the batch's next part, which is never empty. */
MUST_CHECK bool parts_select(Parts *parts, const ReadBatch *batch, Error *error);

/* Keeps that part's results. When `*is_last`, `kept` has the whole batch's, and the next batch may start. */
MUST_CHECK bool parts_keep(Parts *parts, const ReadBatch *batch, const BatchResults *results, bool *is_last,
                           Error *error);
void parts_free(Parts *parts);
