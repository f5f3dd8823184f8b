/* What a tally needs of a read, whether it comes from a placement or from a record. */
#pragma once
#include "index/reference.h"
#include "statistics/tally_counters.h"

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

HOST_DEVICE uint32_t mapping_operation(const Mapping *read, int number) {
    uint32_t operation;
    memcpy(&operation, read->cigar + number * sizeof operation, sizeof operation);
    return operation;
}

/* Where reads are counted, in one device's memory. */
typedef struct {
    Reference reference;
    Counters *counters;
    ContigCounters *contigs; /* NULL unless the tally is detailed */
} TallySums;

HOST_DEVICE void count_if(uint64_t *counter, bool counts) {
    if (ON_HOST_OR(true, counts)) /* a branch costs the host more than adding 0 */
        add_to(counter, counts);
}
