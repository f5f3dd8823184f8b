/* What is worked out from a finished Coverage. A figure with nothing to rest on is NaN. */
#pragma once
#include "coverage.h"

double mean_depth(const Coverage *coverage, Territory territory);

/* The smallest depth that `percent` of the bases don't exceed. */
double depth_percentile(const Coverage *coverage, Territory territory, int percent);

uint64_t bases_at_least(const Coverage *coverage, Territory territory, size_t depth);
double share_at_least(const Coverage *coverage, Territory territory, size_t depth);
double contig_depth(const Coverage *coverage, uint32_t contig);

/* The targets' share of all the depth. */
double share_on_target(const Coverage *coverage);

/* How many times more sequence would bring 80% of the targets' bases to the present mean. */
double fold_80(const Coverage *coverage);

typedef struct {
    double relative_depths[PERCENTS]; /* to the mean of all windows */
    double at_dropout, gc_dropout;    /* the share of the depth that windows of at most, and over, 50% GC lack */
} GcBias;

GcBias gc_bias(const Coverage *coverage);

typedef struct {
    double mean, at_least[THRESHOLD_COUNT];
} TargetDepth;

TargetDepth target_depth(const Coverage *coverage, const Target *target);

/* It has no depth, or only what reaches into it from targets that overlap it, as in a tiling of amplicons. */
bool target_lacks_reads(const Coverage *coverage, const Target *target);
size_t count_targets_without_reads(const Coverage *coverage);
