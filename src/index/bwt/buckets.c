#include "buckets.h"

#include <stdlib.h>

#include "support/buffer.h"
#include "support/parallel.h"

enum { MIN_SLICE_WORDS = 1 << 11 }; /* a smaller slice would have more counters than suffixes */

typedef struct {
    const Text *text;
    const Buckets *buckets;
} Counter;

static bool count_slice(void *context, size_t slice, int thread, Error *error) {
    (void)thread, (void)error;
    const Counter *counter = context;
    const Text text = *counter->text;
    uint64_t *counts = counter->buckets->slice_rows + slice * BUCKET_COUNT;
    uint64_t end = slice_end(counter->buckets, &text, slice);
    for (uint64_t word = slice * counter->buckets->slice_words; word < end; word++) {
        uint64_t left = text.words[word], right = text.words[word + 1];
        uint32_t wanted = suffixes_in_word(&text, word);
        if (wanted == UINT32_MAX) {
#pragma GCC unroll 32
            for (int offset = 0; offset < WORD_BASES; offset++)
                counts[key_bucket(join_bases(left, right, offset))]++;
            continue;
        }
        for (; wanted; wanted &= wanted - 1)
            counts[key_bucket(join_bases(left, right, lowest_bit(wanted)))]++;
    }
    return true;
}

bool buckets_count(Buckets *buckets, const Text *text, int threads, Error *error) {
    size_t slices = (size_t)min_int64(threads, (int64_t)(suffix_words(text) / MIN_SLICE_WORDS) + 1);
    *buckets = (Buckets){.slice_rows = allocate_zeroed(slices * BUCKET_COUNT, sizeof(uint64_t), error),
                         .slices = slices,
                         .slice_words = suffix_words(text) / slices};
    Counter counter = {text, buckets};
    if (!buckets->slice_rows || !parallel_for(threads, slices, count_slice, &counter, error))
        return false;
    for (uint32_t bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        uint64_t first = buckets->rows;
        for (size_t slice = 0; slice < slices; slice++) {
            uint64_t *entry = &buckets->slice_rows[slice * BUCKET_COUNT + bucket], count = *entry;
            *entry = buckets->rows;
            buckets->rows += count;
        }
        if (buckets->rows - first > buckets->largest)
            buckets->largest = buckets->rows - first;
    }
    return true;
}

void buckets_free(Buckets *buckets) {
    free(buckets->slice_rows);
    *buckets = (Buckets){0};
}

BucketRange next_range(const Buckets *buckets, BucketRange previous, uint64_t capacity) {
    BucketRange range = {previous.end_bucket, previous.end_bucket, previous.first_row + previous.rows, 0};
    while (range.end_bucket < BUCKET_COUNT && bucket_row(buckets, range.end_bucket + 1) - range.first_row <= capacity)
        range.end_bucket++;
    range.rows = bucket_row(buckets, range.end_bucket) - range.first_row;
    return range;
}
