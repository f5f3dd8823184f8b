/* Keys that order near-identical suffixes by where each leaves their consensus, anywhere in the cover's period. */
#pragma once
#include "index/bwt/suffix.h"

/* Replaces the bits above SUFFIX_BITS with a key. */
void key_by_departure(const Text *text, uint64_t *items, size_t count);

/* The bases that items with this key share: more than all the items do, or else a whole period. */
static inline uint64_t departure_depth(uint64_t key) {
    return (uint64_t)min_int(COVER_PERIOD, COVER_PERIOD + 1 - (int)distance((int64_t)(key >> 2), COVER_PERIOD));
}
