/* Finds the sets in one bin of signatures, and marks all but the best of each. The bin is streamed through a hash
 * table, so a set of any size takes one entry. */
#pragma once
#include <stdatomic.h>

#include "batch/duplicates.h"
#include "bins.h"

/* Besides the item's own: its set's counts and slots, and its Spot, twice for qsort. */
enum { SET_BYTES_PER_ITEM = 80 };

/* One thread's. Zeroed apart from the first three fields, it is ready. */
typedef struct {
    _Atomic uint64_t *marks; /* a bit a read */
    LibraryCounts *counts;   /* one a library */
    int optical_distance;
    BlockReader reader;
    Pages sets, slots;
    size_t set_count, slot_mask;
    bool has_located_copies;
    Buffer spots;
} SetFinder;

MUST_CHECK bool mark_bin(SetFinder *finder, const Bins *bins, const Bin *bin, Error *error);
void set_finder_free(SetFinder *finder);
