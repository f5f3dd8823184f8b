/* A job holds pairs or single reads, so a batch with both goes through the engine twice: its pairs, then the rest. */
#pragma once
#include "batch/kept_results.h"
#include "batch/reads.h"

/* Zeroed, it can be freed. It is reused from batch to batch. */
typedef struct {
    bool pairs_are_done;
    ReadBatch subset; /* owns its reads, and borrows the batch's text */
    KeptResults kept;
} MixedBatch;

/* Sets `subset` to the batch's next subset, which is never empty. */
MUST_CHECK bool mixed_batch_select(MixedBatch *mixed, const ReadBatch *batch, Error *error);

/* Keeps that subset's results. When `*is_last`, `kept` has the whole batch's, and the next batch may start. */
MUST_CHECK bool mixed_batch_keep(MixedBatch *mixed, const ReadBatch *batch, const BatchResults *results, bool *is_last,
                                 Error *error);
void mixed_batch_free(MixedBatch *mixed);
