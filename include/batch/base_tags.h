/* Tags that have a value for each base, in the order of SEQ. A read keeps them as it was sequenced, and they are turned
 * and cut with its bases. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Of a read's `length` bases, `count` from `first` on, which are then reverse complemented if `reverse`. */
typedef struct {
    uint32_t length, first, count;
    bool reverse;
} BaseRange;

/* Both take SAM fields, each after a tab. */
bool has_base_tags(const char *tags, size_t size);

/* Copies them to `out` as they are for that range, and returns their size, which is never more. A tag that hasn't
 * `length` values means something else, and stays as it is. */
size_t fit_base_tags(const char *tags, size_t size, BaseRange range, char *out);
