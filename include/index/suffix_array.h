/* The position of every row of a small genome's FM-index, with which the CPU locates a hit in one look-up. It is worked
 * out from the samples, by the threads that align, once a run is seen to have enough hits to repay that. */
#pragma once
#include <pthread.h>
#include <stdatomic.h>

#include "index/fm_index.h"
#include "support/pages.h"

enum { MAX_SUFFIX_ARRAY_BYTES = 1 << 30 }; /* for a genome of 134 Mb */

typedef struct {
    const FmIndex *fm;
    uint64_t expected_reads; /* 0 when that isn't known */
    size_t chunks;           /* of rows, which threads take in turn */
    atomic_size_t chunks_taken, chunks_done;

    pthread_mutex_t lock; /* guards the rest */
    uint64_t reads, hits;
    bool is_ruled_out;
    Pages positions;
} SuffixArray;

/* Builds nothing yet. Borrows the index. */
void suffix_array_init(SuffixArray *array, const FmIndex *fm, uint64_t expected_reads);
void suffix_array_free(SuffixArray *array);

/* Counts some more of the run's reads and their hits, and takes part in building the array if that is now due. Returns
 * it once it is whole, for FmIndex.positions, and else NULL. Threads may call it at once. */
const uint32_t *suffix_array_after(SuffixArray *array, uint64_t reads, uint64_t hits);
