/* What a tally needs of a read, whether it comes from a placement or from a record. */
#pragma once
#include <string.h>

#include "statistics/statistics.h"

typedef struct {
    const char *bases; /* in the order of sequencing, with READ_TEXT_SLACK; unread past MAX_READ_LENGTH */
    int length;
    TailKind tail;
    bool is_mapped;

    /* The rest is of a mapped read's primary alignment. */
    bool reverse, proper, is_exact;
    int mapq;
    Conversion conversion;
    uint32_t contig;
    int32_t position, five_prime;
    const char *cigar; /* BAM's, at any alignment */
    int cigar_length;
} Mapping;

static inline uint32_t mapping_operation(const Mapping *read, int number) {
    uint32_t operation;
    memcpy(&operation, read->cigar + number * sizeof operation, sizeof operation);
    return operation;
}

/* Counts a pair or, if `second` is NULL, a single read. */
void tally_fragment(Tally *tally, const Mapping *first, const Mapping *second);

/* For a detailed tally: the mismatches and the conversions of a mapped read. `mate` is 0 or 1. */
void tally_bases(Tally *tally, const Mapping *read, int mate);
