/* Finds the sets in one pile of signatures, and marks all but the best of each. The pile is streamed through a hash
 * table, so a set of any size takes one entry. */
#pragma once
#include <stdatomic.h>

#include "bins.h"
#include "duplicates.h"

enum { SET_BYTES_AN_ITEM = 80 }; /* besides the item's own: its set's counts and slots, and its Spot, twice for qsort */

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

MUST_CHECK bool mark_pile(SetFinder *finder, const Piles *piles, const Pile *pile, Error *error);
void set_finder_free(SetFinder *finder);
