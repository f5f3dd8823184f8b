/* What is kept of the depth. All are sums, so a stretch that was counted can be taken away and counted anew. */
#pragma once
#include <stdatomic.h>

#include "support/pages.h"
#include "targets.h"
#include "yield.h"

enum {
    MAX_COUNTED_DEPTH = 1000000, /* histograms take deeper bases for this deep; sums are exact */
    GC_WINDOW = 100,             /* so a window's count of G and C is its percentage */
    THRESHOLD_COUNT = 5,
};

extern const int DEPTH_THRESHOLDS[THRESHOLD_COUNT];

typedef enum { TERRITORY_GENOME, TERRITORY_ACGT, TERRITORY_TARGETS, TERRITORIES } Territory;

/* One thread's. Bases with no depth are left out. */
typedef struct {
    uint64_t (*histogram)[TERRITORIES]; /* by depth; the system gives only the pages that are used */
    Pages histogram_pages;
    size_t deepest;
    uint64_t sums[TERRITORIES], gc_sums[PERCENTS];
} DepthCounts;

typedef struct {
    _Atomic uint64_t sum, at_least[THRESHOLD_COUNT];
    _Atomic bool has_fragment; /* the middle of one lies here; noted only when targets overlap */
} SegmentCounts;

/* Shared by the threads, which add to a contig or a segment as they leave it. */
typedef struct {
    const Reference *reference;
    const Targets *targets;
    _Atomic uint64_t *contig_sums;
    SegmentCounts *segments;
} RegionCounts;

/* Counts the depth of sorted steps, or with a `sign` of -1 takes it away. */
void count_depth(DepthCounts *counts, const RegionCounts *regions, const Buffer *steps, int sign);

typedef struct {
    int64_t gc, acgt;
} Composition;

Composition composition_of(const Reference *reference, Region region);

/* Windows lie end to end from each contig's start, and count only when whole and all A, C, G and T. */
typedef struct {
    uint64_t acgt_bases, windows[PERCENTS];
} ReferenceCounts;

MUST_CHECK bool count_reference(const Reference *reference, int threads, ReferenceCounts *counts, Error *error);
