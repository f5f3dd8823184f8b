/* Turns records back into reads and placements, which the run's own tally then counts. */
#pragma once
#include "batch/placement.h"
#include "batch/reads.h"

/* One thread's. Zeroed but for its settings, it is empty. Only what a tally looks at is filled in. */
typedef struct {
    bool bisulfite, split_as_secondary;
    ReadBatch batch;
    Buffer results, placements, cigars;
} RecordDecoder;

/* The records must have been checked, and lie as sort_add takes them. Without `has_mates`, each read is taken for a
 * single one. `batch` and `*results` last until the next call. */
MUST_CHECK bool decode_records(RecordDecoder *decoder, const char *records, size_t size, bool has_mates,
                               BatchResults *results, Error *error);
void record_decoder_free(RecordDecoder *decoder);
