/* What a tally counts. */
#pragma once
#include "batch/placement.h"

enum { MAPQ_VALUES = MAX_MAPQ + 1, CONFIDENT_MAPQ = 5 /* samtools flagstat's */ };

/* What follows a C on its strand. H is any base but G. */
enum { CONTEXT_CPG, CONTEXT_CHG, CONTEXT_CHH, CYTOSINE_CONTEXTS };

/* The reference's Cs on a read's treated strand, which the read shows as T and as C. */
typedef struct {
    uint64_t converted, unconverted;
} Cytosines;

/* Nothing but counters. Reads are counted by their primary records. */
typedef struct {
    uint64_t reads, mapped, split;
    uint64_t supplementary, secondary; /* records */
    uint64_t paired, proper, both_mapped, singletons;
    uint64_t mate_elsewhere, mate_elsewhere_confident; /* on another contig; with a MAPQ of 5 or more */
    uint64_t orientations[ORIENTATIONS];               /* pairs on one contig, at most MAX_INSERT apart */
    uint64_t read_through;                             /* mapped reads that run on into the adapter */
    uint64_t trimmed_adapter, trimmed_poly_g, trimmed_unmapped;
    uint64_t mapq[MAPQ_VALUES];
    uint64_t too_long;                              /* reads past MAX_READ_LENGTH */
    uint64_t unmapped_lengths[MAX_READ_LENGTH + 1]; /* the other unmapped reads, by their length */
    /* Unmapped first and single reads; and those that are as poor in C, or in G, as bisulfite leaves a read. */
    uint64_t unmapped_first, look_treated, look_like_complement;

    /* Only in a merge of finished files. */
    uint64_t orphans, orphan_ends[2]; /* paired reads without their mates; those flagged as read 1, and as read 2 */
    uint64_t flagged_duplicates[2];   /* primary and other records that keep their flags */
    uint64_t unmapped_others;         /* secondary and supplementary records, as STAR repeats an unmapped mate */

    /* The rest is counted only in a detailed tally. Cycles are of read 1 or single reads, and of read 2. */
    uint64_t bases;
    uint64_t inserts[MAX_INSERT + 1];
    uint64_t aligned_steps[2][MAX_READ_LENGTH + 1]; /* the aligned bases of a cycle less those of the one before */
    uint64_t mismatches[2][MAX_READ_LENGTH];
    Cytosines cytosines[CYTOSINE_CONTEXTS];
} Counters;

typedef struct {
    uint64_t reads;
    Cytosines outside_cpg;
} ContigCounters;
