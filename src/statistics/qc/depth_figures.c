#include "depth_figures.h"

#include <math.h>

#include "../figures.h"

double mean_depth(const Coverage *coverage, Territory territory) {
    return ratio(coverage->counts.sums[territory], coverage->bases[territory]);
}

double depth_percentile(const Coverage *coverage, Territory territory, int percent) {
    size_t depth = 0;
    for (uint64_t seen = coverage->counts.histogram[0][territory];
         100 * seen < (uint64_t)percent * coverage->bases[territory];)
        seen += coverage->counts.histogram[++depth][territory];
    return coverage->bases[territory] ? (double)depth : NAN;
}

uint64_t bases_at_least(const Coverage *coverage, Territory territory, size_t depth) {
    uint64_t bases = coverage->bases[territory];
    for (size_t lower = 0; lower < depth; lower++)
        bases -= coverage->counts.histogram[lower][territory];
    return bases;
}

double share_at_least(const Coverage *coverage, Territory territory, size_t depth) {
    return ratio(bases_at_least(coverage, territory, depth), coverage->bases[territory]);
}

double contig_depth(const Coverage *coverage, uint32_t contig) {
    return ratio(coverage->regions.contig_sums[contig], (uint64_t)coverage->regions.reference->contigs[contig].length);
}

double share_on_target(const Coverage *coverage) {
    return ratio(coverage->counts.sums[TERRITORY_TARGETS], coverage->counts.sums[TERRITORY_GENOME]);
}

double fold_80(const Coverage *coverage) {
    double low = depth_percentile(coverage, TERRITORY_TARGETS, 20);
    return low > 0 ? mean_depth(coverage, TERRITORY_TARGETS) / low : NAN;
}

GcBias gc_bias(const Coverage *coverage) {
    const uint64_t *windows = coverage->composition.windows, *sums = coverage->counts.gc_sums;
    uint64_t all_windows = 0, all_sums = 0;
    for (int gc = 0; gc < PERCENTS; gc++) {
        all_windows += windows[gc];
        all_sums += sums[gc];
    }
    GcBias bias = {.at_dropout = all_sums ? 0 : NAN, .gc_dropout = all_sums ? 0 : NAN};
    for (int gc = 0; gc < PERCENTS; gc++) {
        double expected = ratio(windows[gc], all_windows), found = ratio(sums[gc], all_sums);
        bias.relative_depths[gc] = windows[gc] ? found / expected : NAN;
        if (found < expected)
            *(gc <= 50 ? &bias.at_dropout : &bias.gc_dropout) += expected - found;
    }
    return bias;
}

TargetDepth target_depth(const Coverage *coverage, const Target *target) {
    const Targets *targets = coverage->regions.targets;
    uint64_t length = (uint64_t)(target->region.end - target->region.start), sum = 0;
    uint64_t at_least[THRESHOLD_COUNT] = {0};
    for (size_t segment = find_segment(targets, target->region.start);
         segment < targets->segment_count && targets->segments[segment].start < target->region.end; segment++) {
        sum += coverage->regions.segments[segment].sum;
        for (int i = 0; i < THRESHOLD_COUNT; i++)
            at_least[i] += coverage->regions.segments[segment].at_least[i];
    }
    TargetDepth depth = {.mean = ratio(sum, length)};
    for (int i = 0; i < THRESHOLD_COUNT; i++)
        depth.at_least[i] = ratio(at_least[i], length);
    return depth;
}

/* The target's centre is the segments around its middle. Neighbours' fragments have their own middles elsewhere, and
 * cover no more of the centre than their primers do. */
bool target_lacks_reads(const Coverage *coverage, const Target *target) {
    enum { CENTRE_REACH = 15, LONGEST_PRIMER = 40 };
    const Targets *targets = coverage->regions.targets;
    int64_t middle = (target->region.start + target->region.end) / 2, centre = 0, covered = 0;
    bool has_depth = false, overlaps = false, has_fragment = false;
    for (size_t i = find_segment(targets, target->region.start);
         i < targets->segment_count && targets->segments[i].start < target->region.end; i++) {
        const SegmentCounts *counts = &coverage->regions.segments[i];
        Region segment = targets->segments[i];
        has_depth |= counts->sum > 0;
        overlaps |= targets->is_shared[i];
        if (segment.end > middle - CENTRE_REACH && segment.start <= middle + CENTRE_REACH) {
            centre += segment.end - segment.start;
            covered += (int64_t)counts->at_least[0];
            has_fragment |= counts->has_fragment;
        }
    }
    bool is_centre_bare = !has_fragment && covered <= 2 * LONGEST_PRIMER && 2 * covered < centre;
    return target->region.end > target->region.start && (!has_depth || (overlaps && is_centre_bare));
}

size_t count_targets_without_reads(const Coverage *coverage) {
    const Targets *targets = coverage->regions.targets;
    size_t count = 0;
    for (size_t i = 0; i < targets->count; i++)
        count += target_lacks_reads(coverage, &targets->rows[i]);
    return count;
}
