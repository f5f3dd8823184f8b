/* Counts the text's suffixes into buckets, and cuts the buckets into ranges. */
#pragma once
#include "index/bwt/sorter.h"

/* Call buckets_free even after a failure. */
MUST_CHECK bool buckets_count(Buckets *buckets, const Text *text, int threads, Error *error);
void buckets_free(Buckets *buckets);

/* `bucket` may be BUCKET_COUNT. */
static inline uint64_t bucket_row(const Buckets *buckets, uint32_t bucket) {
    return bucket < BUCKET_COUNT ? buckets->slice_rows[bucket] : buckets->rows;
}

static inline uint64_t slice_end(const Buckets *buckets, const Text *text, size_t slice) {
    return slice + 1 < buckets->slices ? (slice + 1) * buckets->slice_words : suffix_words(text);
}

/* The longest range after `previous`, which is zeroed at first, with at most `capacity` rows. After the last range
 * comes one with no rows. */
BucketRange next_range(const Buckets *buckets, BucketRange previous, uint64_t capacity);
