#include "coverage.h"

#include <stdlib.h>

#include "batch/bam_record.h"
#include "batch/cigar.h"
#include "support/prefetch.h"

struct CoverageThread {
    DepthCounts counts;
    Buffer blocks, spare;
    int64_t longest_span; /* in the part so far */
    size_t segment;       /* the first that ends past the latest record's start */
    uint64_t mapped_reads, reads_on_target;
    char apart[CACHE_LINE];
};

struct CoverageSlot {
    Buffer steps;
    WaitingMates waiting;
    int64_t last_start; /* of a record that gave depth */
    char apart[CACHE_LINE];
};

static bool counts_init(DepthCounts *counts, Error *error) {
    return pages_reserve_sparse(&counts->histogram_pages, (MAX_COUNTED_DEPTH + 1) * sizeof *counts->histogram, error) &&
           (counts->histogram = counts->histogram_pages.data);
}

bool coverage_init(Coverage *coverage, const Reference *reference, const ReferenceCounts *composition,
                   const Targets *targets, int min_mapq, int threads, Error *error) {
    *coverage = (Coverage){
        .regions = {.reference = reference, .targets = targets}, .min_mapq = min_mapq, .composition = *composition};
    if (!(coverage->regions.contig_sums = allocate_zeroed(reference->contig_count, sizeof(uint64_t), error)) ||
        !(coverage->regions.segments = allocate_zeroed(targets->segment_count + 1, sizeof(SegmentCounts), error)) ||
        !(coverage->threads = allocate_zeroed((size_t)threads, sizeof(CoverageThread), error)) ||
        !(coverage->slots = allocate_zeroed((size_t)threads * PART_SLOTS_A_THREAD, sizeof(CoverageSlot), error)))
        return false;
    coverage->thread_count = threads;
    for (int i = 0; i < threads; i++)
        if (!counts_init(&coverage->threads[i].counts, error))
            return false;
    return counts_init(&coverage->counts, error);
}

void coverage_free(Coverage *coverage) {
    for (int i = 0; i < coverage->thread_count; i++) {
        pages_free(&coverage->threads[i].counts.histogram_pages);
        buffer_free(&coverage->threads[i].blocks);
        buffer_free(&coverage->threads[i].spare);
    }
    for (int i = 0; i < coverage->thread_count * PART_SLOTS_A_THREAD; i++) {
        buffer_free(&coverage->slots[i].steps);
        waiting_free(&coverage->slots[i].waiting);
    }
    free(coverage->threads);
    free(coverage->slots);
    free((void *)coverage->regions.contig_sums);
    free(coverage->regions.segments);
    pages_free(&coverage->counts.histogram_pages);
    buffer_free(&coverage->carried);
    buffer_free(&coverage->head);
    buffer_free(&coverage->spare);
    waiting_free(&coverage->waiting);
}

void coverage_start_part(Coverage *coverage, const SortedPart *part) {
    Place place = record_core(part->records[0]).place;
    int64_t start = place.contig < 0 ? 0 : coverage->regions.reference->contigs[place.contig].start + place.position;
    CoverageThread *thread = &coverage->threads[part->thread];
    thread->longest_span = 0;
    thread->segment = find_segment(coverage->regions.targets, start);
    coverage->slots[part->slot].steps.size = 0;
    waiting_reset(&coverage->slots[part->slot].waiting, start);
}

/* The stretches of the contig that the record's bases are aligned to. Returns their count. */
static size_t find_blocks(const char *record, const Contig *contig, Region *blocks) {
    BamCore core = record_core(record);
    int64_t at = contig->start + core.place.position, limit = contig->start + contig->length;
    size_t count = 0;
    for (int i = 0; i < core.cigar_length && at < limit; i++) {
        uint32_t operation = record_operation(record, i);
        int kind = cigar_kind(operation);
        int64_t end = min_int64(at + (bam_cigar_type(kind) & 2 ? cigar_count(operation) : 0), limit);
        if (aligns_bases(kind) && count > 0 && blocks[count - 1].end == at)
            blocks[count - 1].end = end;
        else if (aligns_bases(kind) && end > at)
            blocks[count++] = (Region){at, end};
        at = end;
    }
    return count;
}

static bool is_on_target(const Targets *targets, CoverageThread *thread, Region span) {
    while (thread->segment < targets->segment_count && targets->segments[thread->segment].end <= span.start)
        thread->segment++;
    return thread->segment < targets->segment_count && targets->segments[thread->segment].start < span.end;
}

/* Of a proper pair's insert, or else of the read. */
static void note_middle(const RegionCounts *regions, BamCore core, Region span) {
    bool is_proper = core.flags & BAM_FPROPER_PAIR && core.template_length != 0;
    if (is_proper && core.template_length < 0)
        return;
    int64_t middle = span.start + (is_proper ? core.template_length : span.end - span.start) / 2;
    size_t segment = find_segment(regions->targets, middle);
    if (segment < regions->targets->segment_count && regions->targets->segments[segment].start <= middle &&
        !regions->segments[segment].has_fragment)
        regions->segments[segment].has_fragment = true;
}

static uint64_t pair_key(const char *record, int64_t start, int64_t mate_start) {
    uint64_t places = mix64((uint64_t)min_int64(start, mate_start)) + (uint64_t)max_int64(start, mate_start);
    return mix64(places) ^ hash_bytes(record_name(record), record_core(record).name_size);
}

/* Most pairs are seen to lie apart by their positions alone. */
static bool may_overlap(const CoverageThread *thread, const CoverageSlot *slot, Region span, int64_t mate_start) {
    return (mate_start < span.end) &
           ((span.start - mate_start < thread->longest_span) | (mate_start <= slot->waiting.first_start));
}

bool coverage_add(Coverage *coverage, const SortedPart *part, const char *record, Error *error) {
    CoverageThread *thread = &coverage->threads[part->thread];
    CoverageSlot *slot = &coverage->slots[part->slot];
    BamCore core = record_core(record);
    if (core.flags & (BAM_FUNMAP | BAM_FSECONDARY) || core.place.contig < 0 || core.place.position < 0)
        return true;
    size_t most = core.cigar_length * sizeof(Region);
    if (most > thread->blocks.capacity && !buffer_reserve(&thread->blocks, most, error))
        return false;
    const Contig *contig = &coverage->regions.reference->contigs[core.place.contig];
    Region *blocks = (Region *)thread->blocks.data;
    size_t count = find_blocks(record, contig, blocks);
    if (count == 0)
        return true;
    Region span = {contig->start + core.place.position, blocks[count - 1].end};
    if (record_is_primary(record)) {
        thread->mapped_reads++;
        thread->reads_on_target += is_on_target(coverage->regions.targets, thread, span);
    }
    if (core.flags & EXCLUDED_FLAGS || core.mapq < coverage->min_mapq)
        return true;
    if (coverage->regions.targets->overlap && record_is_primary(record))
        note_middle(&coverage->regions, core, span);
    for (size_t i = 0; i < count; i++)
        if (!steps_add(&slot->steps, blocks[i], 1, error))
            return false;
    slot->last_start = span.start;
    thread->longest_span = max_int64(thread->longest_span, span.end - span.start);
    int64_t mate_start = contig->start + core.mate_place.position;
    if ((core.flags & (BAM_FPROPER_PAIR | BAM_FSUPPLEMENTARY)) != BAM_FPROPER_PAIR ||
        core.mate_place.contig != core.place.contig || !may_overlap(thread, slot, span, mate_start))
        return true;
    Mate mate = {pair_key(record, span.start, mate_start), span.start, mate_start, count};
    return waiting_add(&slot->waiting, &mate, blocks, &slot->steps, error);
}

bool coverage_end_part(Coverage *coverage, const SortedPart *part, Error *error) {
    CoverageThread *thread = &coverage->threads[part->thread];
    CoverageSlot *slot = &coverage->slots[part->slot];
    if (!waiting_prune(&slot->waiting, slot->last_start, error) ||
        !steps_sort(&slot->steps, slot->waiting.first_start, &thread->spare, error))
        return false;
    count_depth(&thread->counts, &coverage->regions, &slot->steps, 1);
    return true;
}

bool coverage_commit(Coverage *coverage, int slot_number, Error *error) {
    const CoverageSlot *slot = &coverage->slots[slot_number];
    Buffer *carried = &coverage->carried, *head = &coverage->head;
    if (slot->steps.size == 0)
        return true;
    int64_t reach = carried->size ? step_position(steps_of(carried)[step_count(carried) - 1]) : 0;
    head->size = 0;
    if (!steps_copy_before(&slot->steps, reach, head, error))
        return false;
    count_depth(&coverage->counts, &coverage->regions, carried, -1);
    count_depth(&coverage->counts, &coverage->regions, head, -1);
    if (!waiting_add_part(&coverage->waiting, &slot->waiting, carried, error) ||
        (carried->size && !buffer_append(head, carried->data, carried->size, error)) ||
        !steps_sort(head, 0, &coverage->spare, error))
        return false;
    count_depth(&coverage->counts, &coverage->regions, head, 1);
    return steps_copy_from(&slot->steps, slot->last_start, carried, error) &&
           steps_sort(carried, slot->last_start, &coverage->spare, error);
}

static void add_thread(Coverage *coverage, const CoverageThread *thread) {
    DepthCounts *sum = &coverage->counts;
    const DepthCounts *counts = &thread->counts;
    sum->deepest = counts->deepest > sum->deepest ? counts->deepest : sum->deepest;
    for (int territory = 0; territory < TERRITORIES; territory++) {
        sum->sums[territory] += counts->sums[territory];
        for (size_t depth = 1; depth <= counts->deepest; depth++)
            sum->histogram[depth][territory] += counts->histogram[depth][territory];
    }
    for (int gc = 0; gc < PERCENTS; gc++)
        sum->gc_sums[gc] += counts->gc_sums[gc];
    coverage->mapped_reads += thread->mapped_reads;
    coverage->reads_on_target += thread->reads_on_target;
}

void coverage_finish(Coverage *coverage) {
    const Reference *reference = coverage->regions.reference;
    const Targets *targets = coverage->regions.targets;
    for (int i = 0; i < coverage->thread_count; i++)
        add_thread(coverage, &coverage->threads[i]);
    coverage->bases[TERRITORY_ACGT] = coverage->composition.acgt_bases;
    for (uint32_t i = 0; i < reference->contig_count; i++)
        coverage->bases[TERRITORY_GENOME] += (uint64_t)reference->contigs[i].length;
    for (size_t i = 0; i < targets->segment_count; i++)
        coverage->bases[TERRITORY_TARGETS] += (uint64_t)(targets->segments[i].end - targets->segments[i].start);
    for (int territory = 0; territory < TERRITORIES; territory++) {
        coverage->counts.histogram[0][territory] = coverage->bases[territory];
        for (size_t depth = 1; depth <= coverage->counts.deepest; depth++)
            coverage->counts.histogram[0][territory] -= coverage->counts.histogram[depth][territory];
    }
}
