/* A job holds single reads, or pairs with one insert model. So a batch with several kinds goes through the engine once
 * for each. */
#pragma once
#include "batch/kept_results.h"
#include "insert_models.h"

/* Zeroed, it can be freed. It is reused from batch to batch. */
typedef struct {
    ReadBatch reads;  /* the subset to align now; borrows all that it points to */
    Library *library; /* theirs, or NULL when they are aligned with no model */
    bool is_whole;    /* they are all of the batch's, and nothing is kept */

    Buffer waiting;   /* the batch's fragments that no subset has finished, in their order */
    Buffer gathered;  /* of Read */
    KeptResults kept; /* by the reads' numbers in the batch */
} Subsets;

/* Sets the batch's next subset, which is never empty. `models` is NULL when mates are placed apart. */
MUST_CHECK bool subsets_select(Subsets *subsets, const ReadBatch *batch, const ModelSet *models, Error *error);

/* Keeps that subset's results, unless it is whole. When `*is_last`, the next batch may start. */
MUST_CHECK bool subsets_keep(Subsets *subsets, const BatchResults *results, bool *is_last, Error *error);

/* Gives up a batch that has failed half-way. */
void subsets_forget(Subsets *subsets);
void subsets_free(Subsets *subsets);
