/* Where a read's letters differ from the reference. */
#pragma once
#include "index/reference.h"
#include "support/limits.h"

typedef struct {
    int count;
    uint16_t offsets[MAX_READ_LENGTH + 2]; /* among the letters, ascending */
} Mismatches;

/* Holds `count` letters against as many bases from `position` on or, with `reverse`, against their reverse complement.
 * An ambiguous letter on either side is a mismatch. Reads up to 63 bytes past the letters. */
void find_mismatches(const BaseWord *words, int64_t position, bool reverse, const char *letters, int count,
                     Mismatches *found);
