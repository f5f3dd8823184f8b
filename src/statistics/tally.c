#include <stdlib.h>
#include <string.h>

#include "batch/look_ahead.h"
#include "batch/mismatches.h"
#include "statistics/statistics.h"
#include "support/buffer.h"

enum {
    MIN_ADAPTER = 10,  /* the bases of adapter that tell read-through from chance */
    ADAPTER_SLACK = 3, /* an adapter's first bases may match the reference, and so escape the clip */
};

/* How Illumina's TruSeq and Nextera adapters, and MGI's two, open. */
static const char ADAPTERS[][MIN_ADAPTER + 1] = {"AGATCGGAAG", "CTGTCTCTTA", "AAGTCGGAGG", "AAGTCGGATC"};

Tally *tally_new(const Index *index, bool detailed, bool split_as_secondary, Error *error) {
    Tally *tally = allocate_zeroed(1, sizeof *tally, error);
    if (!tally)
        return NULL;
    tally->index = index;
    tally->split_as_secondary = split_as_secondary;
    if (!detailed ||
        (tally->contig_reads = allocate_zeroed(index_reference(index)->contig_count, sizeof(uint64_t), error)))
        return tally;
    free(tally);
    return NULL;
}

void tally_free(Tally *tally) {
    if (tally)
        free(tally->contig_reads);
    free(tally);
}

void tally_add(Tally *sum, const Tally *tally) {
    for (size_t i = 0; i < sizeof(Counters) / sizeof(uint64_t); i++)
        ((uint64_t *)&sum->counters)[i] += ((const uint64_t *)&tally->counters)[i];
    for (uint32_t i = 0; tally->contig_reads && i < index_reference(tally->index)->contig_count; i++)
        sum->contig_reads[i] += tally->contig_reads[i];
}

/* A read and its primary placement, which is NULL when it is unmapped. */
typedef struct {
    const Placement *placement;
    const uint32_t *cigar;
    const char *bases;
    int length;
} Mapping;

static inline Mapping mapping_of(const ReadBatch *batch, const BatchResults *results, uint32_t number) {
    const Read *read = &batch_reads(batch)[number];
    const Placement *placement = primary_of(results, number);
    return (Mapping){placement, placement ? results->cigars + placement->cigar : NULL,
                     read_text(batch, read) + read->bases, read->length};
}

/* Returns the insert of an inward pair, or else MAX_INSERT. */
static int64_t tally_pair(Tally *tally, const Placement *a, const Placement *b, const uint32_t *cigars) {
    Counters *counters = &tally->counters;
    counters->paired += 2;
    counters->singletons += !a != !b;
    if (!a || !b)
        return MAX_INSERT;
    counters->both_mapped += 2;
    if (a->contig != b->contig) {
        counters->mate_elsewhere += 2;
        counters->mate_elsewhere_confident += (a->mapq >= CONFIDENT_MAPQ) + (b->mapq >= CONFIDENT_MAPQ);
        return MAX_INSERT;
    }
    PairShape shape = pair_shape(a, b, cigars);
    if (shape.insert > MAX_INSERT)
        return MAX_INSERT;
    counters->orientations[shape.orientation]++;
    if (tally->contig_reads)
        counters->inserts[shape.insert]++; // NOLINT(clang-analyzer-security.ArrayBound): a distance, checked above
    return shape.orientation == ORIENTATION_FR ? shape.insert : MAX_INSERT;
}

/* Its end is clipped, and the clip lies past the mate's start or opens like a known adapter. */
static bool reads_through(const Mapping *read, int64_t insert) {
    uint32_t last = read->cigar[read->placement->reverse ? 0 : read->placement->cigar_length - 1];
    int clip = clip_length(last);
    if (clip == 0)
        return false;
    int start = read->length - clip;
    if (clip >= MIN_ADAPTER && distance(insert, start) <= ADAPTER_SLACK)
        return true;
    for (int at = max_int(start - ADAPTER_SLACK, 0); at <= start && at + MIN_ADAPTER <= read->length; at++)
        for (size_t i = 0; i < sizeof ADAPTERS / sizeof *ADAPTERS; i++)
            if (memcmp(read->bases + at, ADAPTERS[i], MIN_ADAPTER) == 0)
                return true;
    return false;
}

/* Whether bisulfite made this letter, on the read's strand, of a base of the forward strand. */
static bool is_converted(const Mapping *read, char letter, int base) {
    int converted = converted_base((Conversion)read->placement->conversion, base);
    return converted != base && letter == (read->placement->reverse ? "TGCA" : "ACGT")[converted];
}

/* `count` bases from `cycle` on are aligned to the reference from `position` on, backwards on the reverse strand. An
 * ambiguous letter on either side is a mismatch. */
static void tally_mismatches(const BaseWord *words, const Mapping *read, int cycle, int count, int64_t position,
                             uint64_t *mismatches) {
    bool reverse = read->placement->reverse;
    Mismatches found;
    find_mismatches(words, position, reverse, read->bases + cycle, count, &found);
    for (int i = 0; i < found.count; i++) {
        int offset = found.offsets[i];
        int base = base_at(words, position + (reverse ? count - 1 - offset : offset));
        mismatches[cycle + offset] += !is_converted(read, read->bases[cycle + offset], base);
    }
}

static void tally_cycles(Tally *tally, const Mapping *read, int mate) {
    const Reference *reference = index_reference(tally->index);
    const Placement *placement = read->placement;
    int64_t position = reference->contigs[placement->contig].start + placement->position;
    for (int i = 0, offset = 0; i < placement->cigar_length; i++) {
        int kind = cigar_kind(read->cigar[i]), count = cigar_count(read->cigar[i]);
        if (kind == CIGAR_MATCH) {
            int cycle = placement->reverse ? read->length - offset - count : offset;
            tally->counters.aligned_steps[mate][cycle]++;
            tally->counters.aligned_steps[mate][cycle + count]--;
            if (placement->edits)
                tally_mismatches(reference->words, read, cycle, count, position, tally->counters.mismatches[mate]);
        }
        position += spans_reference(kind) ? count : 0;
        offset += kind == CIGAR_DELETION ? 0 : count;
    }
}

static void tally_mapped(Tally *tally, const Mapping *read, ReadResult result, int64_t insert) {
    Counters *counters = &tally->counters;
    counters->mapped++;
    counters->proper += result.proper;
    counters->mapq[min_int(read->placement->mapq, MAPQ_VALUES - 1)]++;
    counters->read_through += result.tail >= TAIL_ADAPTER || reads_through(read, insert);
    counters->split += result.count > 1 && read->placement[1].kind == PLACEMENT_SUPPLEMENTARY;
    for (const Placement *other = read->placement + 1; other < read->placement + result.count; other++)
        if (other->kind == PLACEMENT_SUPPLEMENTARY && !tally->split_as_secondary)
            counters->supplementary++;
        else
            counters->secondary += other->kind != PLACEMENT_ALTERNATIVE;
}

static void tally_read(Tally *tally, const Mapping *read, ReadResult result, int mate, int64_t insert) {
    tally->counters.reads++;
    tally->counters.trimmed_adapter += result.tail >= TAIL_ADAPTER;
    tally->counters.trimmed_poly_g += result.tail == TAIL_POLY_G;
    tally->counters.trimmed_unmapped += result.tail != TAIL_NONE && !read->placement;
    if (read->placement)
        tally_mapped(tally, read, result, insert);
    else if (read->length > MAX_READ_LENGTH)
        tally->counters.too_long++;
    else
        tally->counters.unmapped_lengths[read->length]++;
    if (!tally->contig_reads)
        return;
    tally->counters.bases += (uint64_t)read->length;
    if (read->placement) {
        tally->contig_reads[read->placement->contig]++;
        tally_cycles(tally, read, mate);
    }
}

/* Counts a single read, or the pair of which `last` is read 2. */
static void tally_fragment(Tally *tally, const ReadBatch *batch, const BatchResults *results, uint32_t last) {
    Mapping read = mapping_of(batch, results, last);
    bool is_pair = mate_offset(batch, last) < 0;
    int64_t insert = MAX_INSERT;
    if (is_pair) {
        Mapping first = mapping_of(batch, results, last - 1);
        insert = tally_pair(tally, first.placement, read.placement, results->cigars);
        tally_read(tally, &first, results->reads[last - 1], 0, insert);
    }
    tally_read(tally, &read, results->reads[last], is_pair, insert);
}

void tally_slice(Tally *tally, const ReadBatch *batch, const BatchResults *results, ReadSlice slice) {
    for (uint32_t number = slice.first; number < slice.end; number++)
        if (mate_offset(batch, number) <= 0)
            tally_fragment(tally, batch, results, number);
}

void tally_batch(Tally *tally, const ReadBatch *batch, const BatchResults *results) {
    for (uint32_t number = 0; number < batch->count; number++) {
        if (tally->contig_reads)
            look_ahead(index_reference(tally->index), batch, results, number);
        if (mate_offset(batch, number) <= 0)
            tally_fragment(tally, batch, results, number);
    }
}
