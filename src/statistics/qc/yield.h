/* What the sequencer gave, for each read group: bases, qualities and GC. */
#pragma once
#include "batch/group_table.h"
#include "batch/reads.h"

enum { PERCENTS = 101 };

/* Nothing but counters. Cycles are of read 1 or single reads, and of read 2. */
typedef struct {
    uint64_t reads, bases, gc_bases;
    uint64_t rated_bases, q20_bases, q30_bases; /* those with a quality, and with one of at least 20 and 30 */
    uint64_t gc_reads[PERCENTS];
    uint64_t last_cycles[2][MAX_READ_LENGTH]; /* reads with qualities that end in each cycle, or run past the last */
    uint64_t quality_sums[2][MAX_READ_LENGTH];
} YieldCounts;

typedef struct GroupTally GroupTally;

/* Zeroed, it can be freed. */
typedef struct {
    GroupTable table;
    int threads;
    GroupTally **tallies; /* for each thread and group; NULL until it has a read */
    YieldCounts **groups; /* after yield_finish; NULL for one with no reads */
    YieldCounts total;    /* likewise */
} Yield;

MUST_CHECK bool yield_init(Yield *yield, const char *header, int threads, Error *error);
void yield_free(Yield *yield);

MUST_CHECK bool yield_add_slice(Yield *yield, int thread, const ReadBatch *batch, ReadSlice slice, Error *error);

/* Takes a primary BAM record. */
MUST_CHECK bool yield_add_record(Yield *yield, int thread, const char *record, Error *error);

MUST_CHECK bool yield_finish(Yield *yield, Error *error);

/* Fills in each cycle's mean quality, and returns the number of cycles. */
size_t mean_qualities(const YieldCounts *counts, int mate, double means[MAX_READ_LENGTH]);
