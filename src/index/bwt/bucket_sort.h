/* Sorting one bucket on one CPU thread. `scratch` always has room for as many items as are sorted. */
#pragma once
#include "index/bwt/suffix.h"

/* An item is a packed suffix, above that a key of the next few bases, and above that this flag. */
#define ITEM_TIED (UINT64_C(1) << 63)
enum { ITEM_KEY_BASES = (63 - SUFFIX_BITS) / 2 };

/* The item for a suffix, keyed by its bases from `depth` on. */
static inline uint64_t keyed_item(const Text *text, uint64_t suffix, uint64_t depth) {
    uint64_t key = text_key(text, suffix_position(suffix) + depth) >> (64 - 2 * ITEM_KEY_BASES);
    return key << SUFFIX_BITS | (suffix & low_bits(SUFFIX_BITS));
}

/* Sorts items keyed at depth BUCKET_BASES. Without ranks, those equal to the one before them get ITEM_TIED. With
 * ranks, neighbours that the index can't tell apart may be left out of order. */
void sort_bucket(const Text *text, uint64_t *items, uint64_t *scratch, size_t count);

/* A stable sort by the bits from `low_bit` up. */
void sort_by_high_bits(uint64_t *items, uint64_t *scratch, size_t count, int low_bit);
