/* Finds the sets in one bin of signatures, and marks all but the best of each. The bin is streamed through a hash
 * table, so a set of any size takes one entry. */
#pragma once
#include <stdatomic.h>

#include "batch/duplicates.h"
#include "bins.h"

/* Besides the item's own: its set's counts and slots, and its Spot. */
enum { SET_BYTES_PER_ITEM = 80 };

/* One thread's. Zeroed apart from the first three fields, it is ready. */
typedef struct {
    _Atomic uint64_t *marks; /* a bit a read */
    LibraryCounts *counts;   /* one a library */
    int optical_distance;
    Buffer stored; /* a block from disk */
    Pages sets, slots;
    size_t set_count, slot_mask;
    bool has_located_copies;
    Buffer spots;
    uint64_t in_deep_sets; /* as in DuplicateCounts, from all its bins */
} SetFinder;

/* Blocks of SIGNATURE_ITEMS, which can be visited more than once. */
typedef struct {
    bool (*visit)(void *source, BlockVisitor *visit, void *context, Error *error);
    void *source;
    size_t max_sets;
    bool has_mate_ends;
    size_t spare_slots; /* for look-ups that find nothing */
} SignatureSource;

MUST_CHECK bool mark_sets(SetFinder *finder, const SignatureSource *source, Error *error);
MUST_CHECK bool mark_bin(SetFinder *finder, const Bins *bins, const Bin *bin, Error *error);
void set_finder_free(SetFinder *finder);
