/* Checks a stripe's records, and turns them back into reads and placements, which the run's own tally then counts. */
#pragma once
#include "shard_set.h"

/* One thread's. Zeroed but for what it borrows, it is empty. Only what a tally looks at is filled in. */
typedef struct {
    const Reference *reference;
    const ShardNote *note;
    ReadBatch batch;
    Buffer results, placements, cigars;
} StripeDecoder;

/* `batch` and `*results` last until the next call. Once this succeeds, the records are safe to sort. */
MUST_CHECK bool decode_stripe(StripeDecoder *decoder, const Stripe *stripe, BatchResults *results, Error *error);
void stripe_decoder_free(StripeDecoder *decoder);
