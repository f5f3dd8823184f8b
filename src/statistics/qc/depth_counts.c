#include "depth_counts.h"

#include <stdlib.h>

#include "support/avx2.h"
#include "support/parallel.h"

const int DEPTH_THRESHOLDS[THRESHOLD_COUNT] = {1, 10, 20, 30, 100};

enum { WORD_BASES = 64, BASES_A_TASK = 1 << 22 };

static inline __attribute__((always_inline)) Composition count_composition(const Reference *reference, Region region) {
    Composition counts = {0, region.end - region.start};
    for (int64_t at = region.start; at < region.end; at += WORD_BASES) {
        BaseWord bases = bases_from(reference->words, at);
        uint64_t inside = low_bits((int)min_int64(region.end - at, WORD_BASES));
        counts.gc += popcount64((bases.low ^ bases.high) & ~bases.ambiguous & inside);
        if (bases.ambiguous)
            counts.acgt -= popcount64(bases.ambiguous & inside);
    }
    return counts;
}

#ifdef __x86_64__
/* For the instruction that counts bits. */
AVX2_CODE static Composition count_composition_with_avx2(const Reference *reference, Region region) {
    return count_composition(reference, region);
}
#endif

Composition composition_of(const Reference *reference, Region region) {
    return AVX2_OR(count_composition_with_avx2(reference, region), count_composition(reference, region));
}

static int64_t contig_end(const Contig *contig) {
    return contig->start + contig->length;
}

/* The last that starts at or before `position`, or else the first. */
static const Contig *contig_at(const Reference *reference, int64_t position) {
    uint32_t low = 0, high = reference->contig_count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        if (reference->contigs[middle].start <= position)
            low = middle;
        else
            high = middle;
    }
    return &reference->contigs[low];
}

/* A walk along the reference, in stretches that end wherever a window or a segment starts or ends. */
typedef struct {
    DepthCounts *counts;
    const RegionCounts *regions;
    uint64_t sign;
    const Contig *contig;
    uint64_t contig_sum;
    int64_t window_end;
    int window_gc; /* negative when the window doesn't count */
    size_t segment;
    uint64_t segment_sum, at_least[THRESHOLD_COUNT];
    int64_t stretch_end;
    bool is_on_target;
} Sweep;

static void leave_contig(Sweep *sweep) {
    if (sweep->contig_sum)
        sweep->regions->contig_sums[sweep->contig - sweep->regions->reference->contigs] += sweep->contig_sum;
    sweep->counts->sums[TERRITORY_GENOME] += sweep->contig_sum;
    sweep->contig_sum = 0;
}

static void leave_segment(Sweep *sweep) {
    if (!sweep->segment_sum)
        return;
    SegmentCounts *segment = &sweep->regions->segments[sweep->segment];
    segment->sum += sweep->segment_sum;
    sweep->counts->sums[TERRITORY_TARGETS] += sweep->segment_sum;
    sweep->segment_sum = 0;
    for (int i = 0; i < THRESHOLD_COUNT; i++) {
        segment->at_least[i] += sweep->at_least[i];
        sweep->at_least[i] = 0;
    }
}

static void enter_window(Sweep *sweep, int64_t position) {
    const Reference *reference = sweep->regions->reference;
    if (position >= contig_end(sweep->contig)) {
        leave_contig(sweep);
        sweep->contig = contig_at(reference, position);
    }
    int64_t start = position - (position - sweep->contig->start) % GC_WINDOW;
    sweep->window_end = min_int64(start + GC_WINDOW, contig_end(sweep->contig));
    Composition window = composition_of(reference, (Region){start, sweep->window_end});
    sweep->window_gc = window.acgt == GC_WINDOW ? (int)window.gc : -1;
}

static void enter_stretch(Sweep *sweep, int64_t position) {
    const Targets *targets = sweep->regions->targets;
    if (position >= sweep->window_end)
        enter_window(sweep, position);
    if (sweep->segment < targets->segment_count && position >= targets->segments[sweep->segment].end) {
        leave_segment(sweep);
        sweep->segment = find_segment(targets, position);
    }
    Region segment =
        sweep->segment < targets->segment_count ? targets->segments[sweep->segment] : (Region){INT64_MAX, INT64_MAX};
    sweep->is_on_target = position >= segment.start;
    sweep->stretch_end = min_int64(sweep->window_end, sweep->is_on_target ? segment.end : segment.start);
}

/* The run lies within the sweep's stretch. */
static inline void count_run(Sweep *sweep, Region run, uint64_t depth) {
    DepthCounts *counts = sweep->counts;
    size_t bin = depth < MAX_COUNTED_DEPTH ? depth : MAX_COUNTED_DEPTH;
    uint64_t bases = sweep->sign * (uint64_t)(run.end - run.start), acgt = bases;
    if (sweep->window_gc >= 0)
        counts->gc_sums[sweep->window_gc] += bases * depth;
    else
        acgt = sweep->sign * (uint64_t)composition_of(sweep->regions->reference, run).acgt;
    counts->deepest = bin > counts->deepest ? bin : counts->deepest;
    counts->histogram[bin][TERRITORY_GENOME] += bases;
    counts->histogram[bin][TERRITORY_ACGT] += acgt;
    counts->sums[TERRITORY_ACGT] += acgt * depth;
    sweep->contig_sum += bases * depth;
    if (!sweep->is_on_target)
        return;
    counts->histogram[bin][TERRITORY_TARGETS] += bases;
    sweep->segment_sum += bases * depth;
    for (int i = 0; i < THRESHOLD_COUNT; i++)
        sweep->at_least[i] += depth >= (uint64_t)DEPTH_THRESHOLDS[i] ? bases : 0;
}

void count_depth(DepthCounts *counts, const RegionCounts *regions, const Buffer *steps, int sign) {
    Sweep sweep = {.counts = counts, .regions = regions, .sign = (uint64_t)sign, .contig = regions->reference->contigs};
    const DepthStep *list = steps_of(steps);
    int64_t depth = 0;
    for (size_t i = 0, count = step_count(steps); i + 1 < count; i++) {
        depth += step_change(list[i]);
        for (int64_t at = step_position(list[i]), end = step_position(list[i + 1]); depth > 0 && at < end;) {
            if (at >= sweep.stretch_end)
                enter_stretch(&sweep, at);
            Region run = {at, min_int64(end, sweep.stretch_end)};
            count_run(&sweep, run, (uint64_t)depth);
            at = run.end;
        }
    }
    leave_contig(&sweep);
    leave_segment(&sweep);
}

typedef struct {
    const Reference *reference;
    ReferenceCounts *counts; /* for each thread */
} Scan;

/* Counts the windows that start among the task's bases. */
static bool scan_bases(void *context, size_t task, int thread, Error *error) {
    (void)error;
    const Scan *scan = context;
    const Reference *reference = scan->reference;
    ReferenceCounts counts = scan->counts[thread];
    int64_t first = (int64_t)task * BASES_A_TASK, end = first + BASES_A_TASK;
    for (const Contig *contig = contig_at(reference, first);
         contig < reference->contigs + reference->contig_count && contig->start < end; contig++) {
        int64_t earlier_windows = (max_int64(first - contig->start, 0) + GC_WINDOW - 1) / GC_WINDOW;
        for (int64_t at = contig->start + earlier_windows * GC_WINDOW; at < min_int64(end, contig_end(contig));
             at += GC_WINDOW) {
            Composition window = composition_of(reference, (Region){at, min_int64(at + GC_WINDOW, contig_end(contig))});
            counts.acgt_bases += (uint64_t)window.acgt;
            counts.windows[window.gc] += window.acgt == GC_WINDOW;
        }
    }
    scan->counts[thread] = counts;
    return true;
}

bool count_reference(const Reference *reference, int threads, ReferenceCounts *counts, Error *error) {
    Scan scan = {reference, allocate_zeroed((size_t)threads, sizeof *counts, error)};
    bool done =
        scan.counts && parallel_for(threads, (size_t)(reference->length / BASES_A_TASK) + 1, scan_bases, &scan, error);
    *counts = (ReferenceCounts){0};
    for (int thread = 0; done && thread < threads; thread++) {
        counts->acgt_bases += scan.counts[thread].acgt_bases;
        for (int gc = 0; gc < PERCENTS; gc++)
            counts->windows[gc] += scan.counts[thread].windows[gc];
    }
    free(scan.counts);
    return done;
}
