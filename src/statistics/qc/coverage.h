/* Depth from the sorted parts. Each part is counted by itself, as if no other had reads. Then, in the file's order, the
 * short stretch that earlier parts reach into is counted anew. So no array has an item for each base. */
#pragma once
#include "batch/sorted_part.h"
#include "depth_counts.h"
#include "overlaps.h"

/* Unmapped, secondary, failed and duplicate records give no depth. */
enum { EXCLUDED_FLAGS = 0x704 };

typedef struct CoverageThread CoverageThread;
typedef struct CoverageSlot CoverageSlot;

/* Zeroed, it can be freed. */
typedef struct {
    RegionCounts regions;
    int min_mapq, thread_count;
    CoverageThread *threads;
    CoverageSlot *slots;

    /* The committing thread's. */
    Buffer carried; /* steps: the depth of all parts so far, from the start of their last record on */
    Buffer head, spare;
    WaitingMates waiting;

    /* Whole after coverage_finish, when the histogram includes the bases with no depth. */
    DepthCounts counts;
    uint64_t bases[TERRITORIES];
    uint64_t mapped_reads, reads_on_target; /* by their primary records, whatever the filters */
    ReferenceCounts composition;
} Coverage;

/* Borrows the reference and the targets. */
MUST_CHECK bool coverage_init(Coverage *coverage, const Reference *reference, const ReferenceCounts *composition,
                              const Targets *targets, int min_mapq, int threads, Error *error);
void coverage_free(Coverage *coverage);

/* A part's records are added in their order, between its start and its end. */
void coverage_start_part(Coverage *coverage, const SortedPart *part);
MUST_CHECK bool coverage_add(Coverage *coverage, const SortedPart *part, const char *record, Error *error);
MUST_CHECK bool coverage_end_part(Coverage *coverage, const SortedPart *part, Error *error);
MUST_CHECK bool coverage_commit(Coverage *coverage, int slot, Error *error);

void coverage_finish(Coverage *coverage);
