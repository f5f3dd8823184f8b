/* What sorts suffixes, a range of buckets at a time: the CPU's threads, or a GPU. Both give the same bytes. */
#pragma once
#include "index/bwt/suffix.h"
#include "support/error.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Where each bucket's suffixes stand in the sorted order. The text is cut into slices, one for each thread. */
typedef struct {
    /* For each slice, BUCKET_COUNT rows: where its suffixes would begin in each bucket, if buckets were in text order
     */
    uint64_t *slice_rows;
    size_t slices;
    uint64_t slice_words;
    uint64_t rows, largest; /* the suffixes in all, and in the fullest bucket */
} Buckets;

/* The buckets [first_bucket, end_bucket), which are sorted together. */
typedef struct {
    uint32_t first_bucket, end_bucket;
    uint64_t first_row, rows;
} BucketRange;

/* A range's part of the FM-index. */
typedef struct {
    RankBlock *blocks; /* every block that holds one of its rows, with other rows and `counts` zero */
    uint32_t *samples;
    uint64_t sample_count;
    uint64_t start_row; /* 0 when the suffix at position 0 is in another range */
} SortedRows;

/* The first member of each kind of sorter. Any thread may call it, one at a time. */
typedef struct Sorter Sorter;
struct Sorter {
    /* Readies the sorter for the text and buckets, which it borrows. It is called without ranks, then with them.
     * `*capacity` is the most rows that a range should have; it comes in as a wish, and goes out as at least the
     * largest bucket. */
    bool (*prepare)(Sorter *sorter, const Text *text, const Buckets *buckets, uint64_t *capacity, Error *error);
    /* Without ranks: writes the cover_index of each row of the range, with TIED_WITH_PREVIOUS. */
    bool (*sort_cover)(Sorter *sorter, BucketRange range, uint32_t *order, Error *error);
    bool (*sort_rows)(Sorter *sorter, BucketRange range, SortedRows *sorted, Error *error);
    void (*free)(Sorter *sorter);
};

/* The caller frees the result with its `free`. On failure, they return NULL. `memory_cap` is in bytes, or 0. */
MUST_CHECK Sorter *cpu_sorter_new(int threads, Error *error);
MUST_CHECK Sorter *gpu_sorter_new(int card, size_t memory_cap, Error *error);

/* The range must not be empty. */
HOST_DEVICE uint64_t blocks_in_range(BucketRange range) {
    return ((range.first_row + range.rows - 1) >> BLOCK_SHIFT) - (range.first_row >> BLOCK_SHIFT) + 1;
}

#ifdef __cplusplus
}
#endif
