/* Sorting for an annotation's millions of items, which spread over many small buckets. */
#pragma once
#include "support/buffer.h"

typedef struct {
    size_t item_size, bucket_count;
    size_t (*bucket_of)(const void *item);
    int (*compare)(const void *first, const void *second); /* of two items in one bucket */
} BucketOrder;

/* By bucket, and then within each. That is several times as fast as one qsort. */
MUST_CHECK bool sort_by_buckets(void *items, size_t count, BucketOrder order, Error *error);
