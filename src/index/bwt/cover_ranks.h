/* Ranks the cover's suffixes in full, by prefix doubling on those that share their first period. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "support/error.h"

/* `order` is what a Sorter's sort_cover gives, and is spoiled. Both arrays have `count` entries. */
MUST_CHECK bool rank_cover(uint32_t *order, uint32_t *ranks, size_t count, int threads, Error *error);
