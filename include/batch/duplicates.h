/* What duplicate marking found, in the terms of Picard's MarkDuplicates. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DEFAULT_OPTICAL_DISTANCE = 100, MAX_OPTICAL_DISTANCE = INT16_MAX };

enum { DEEP_SET = 20 }; /* copies; PCR of sheared DNA rarely makes as many, and an amplicon has hundreds */

/* Where most reads have a UMI that marking wasn't told of. */
typedef enum { NO_UNUSED_UMIS, UNUSED_UMIS_IN_NAMES, UNUSED_UMIS_IN_TAGS } UnusedUmis;

#define UNKNOWN_LIBRARY "Unknown Library" /* Picard's name for that of reads with no LB */

typedef struct {
    uint64_t unpaired_reads; /* mapped, with no mapped mate */
    uint64_t pairs;          /* with both mates mapped */
    uint64_t other_records;  /* secondary and supplementary */
    uint64_t unmapped_reads;
    uint64_t unpaired_duplicates, pair_duplicates;
    uint64_t optical_duplicates; /* of the pair duplicates */
} LibraryCounts;

/* Borrows its arrays, which are in the order of LB, and then of SM. */
typedef struct {
    size_t count;
    const char *const *names; /* LB, or NULL for none; SM/LB where several samples have the same LB, or none */
    const LibraryCounts *libraries;
    /* Records that have 0x400 besides the duplicates' mapped primary ones, once a pass over the sorted parts has ended.
     */
    uint64_t flagged_unmapped_mates, flagged_other_records;
    bool has_umis;
    UnusedUmis unused_umis;
    uint64_t in_deep_sets; /* pairs and unpaired reads, in sets of at least DEEP_SET */
} DuplicateCounts;

void library_counts_add(LibraryCounts *sum, const LibraryCounts *counts);
LibraryCounts duplicate_totals(const DuplicateCounts *counts);

static inline uint64_t examined_reads(const LibraryCounts *counts) {
    return counts->unpaired_reads + 2 * counts->pairs;
}

static inline uint64_t duplicate_reads(const LibraryCounts *counts) {
    return counts->unpaired_duplicates + 2 * counts->pair_duplicates;
}
