/* Short reads, as of ancient DNA and small RNA, are aligned end to end and judged by their edits, not by a score. */
#pragma once
#include "index/conversion.h"

enum {
    MAX_EDITS = 15,
    DAMAGED_BASES = 2,     /* at each end, where most of an ancient molecule's deamination is */
    MIN_DAMAGED_READ = 36, /* overlooking damage makes chance hits five times commoner; from here on they stay rare */
};

typedef struct {
    int shortest_read; /* 0 when reads are judged by their score */
    bool allows_damage;
} EditLimit;

/* What 99 reads in 100 stay within, when one base in 50 differs. A gap counts once for each of its bases. */
HOST_DEVICE int allowed_edits(int length) {
    return length < 22 ? 2 : length < 42 ? 3 : length < 64 ? 4 : min_int(MAX_EDITS, 5 + (length - 64) / 26);
}

HOST_DEVICE bool overlooks_damage(EditLimit limit, int length) {
    return limit.allows_damage && length >= MIN_DAMAGED_READ;
}

/* Whether a mismatch is taken for deamination, and so is no edit. Either change may show at either end, depending on
 * the mate and on how the library was made. So this holds on both strands alike. */
HOST_DEVICE bool is_damage(EditLimit limit, int length, int position, int read_base, int reference_base) {
    return overlooks_damage(limit, length) && (position < DAMAGED_BASES || position >= length - DAMAGED_BASES) &&
           ((read_base == BASE_T && reference_base == BASE_C) || (read_base == BASE_A && reference_base == BASE_G));
}
