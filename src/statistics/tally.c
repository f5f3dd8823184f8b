#include <stdlib.h>
#include <string.h>

#include "batch/adapters.h"
#include "batch/look_ahead.h"
#include "mapping.h"
#include "support/buffer.h"
#include "support/counters.h"

enum {
    MIN_ADAPTER = 10,  /* the bases of adapter that tell read-through from chance */
    ADAPTER_SLACK = 3, /* an adapter's first bases may match the reference, and so escape the clip */
    JUDGED_BASES = 64, /* of an unmapped read, for signs of bisulfite */
};

Tally *tally_new(const Index *index, bool detailed, Error *error) {
    Tally *tally = allocate_zeroed(1, sizeof *tally, error);
    if (!tally)
        return NULL;
    tally->index = index;
    if (!detailed ||
        (tally->contigs = allocate_zeroed(index_reference(index)->contig_count, sizeof(ContigCounters), error)))
        return tally;
    free(tally);
    return NULL;
}

void tally_free(Tally *tally) {
    if (tally)
        free(tally->contigs);
    free(tally);
}

void tally_add(Tally *sum, const Tally *tally) {
    add_counters(&sum->counters, &tally->counters, sizeof(Counters));
    if (tally->contigs)
        add_counters(sum->contigs, tally->contigs,
                     index_reference(tally->index)->contig_count * sizeof(ContigCounters));
}

static bool has_intron_at(const Mapping *read, int64_t start) {
    int64_t position = read->position;
    for (int i = 0; i < read->cigar_length && position <= start; i++) {
        uint32_t operation = mapping_operation(read, i);
        if (position == start && cigar_kind(operation) == CIGAR_SKIP)
            return true;
        position += spans_reference(cigar_kind(operation)) ? cigar_count(operation) : 0;
    }
    return false;
}

/* Leaves out the introns that `counted` has too, unless that is NULL. */
static int64_t intron_bases(const Mapping *read, const Mapping *counted) {
    int64_t position = read->position, bases = 0;
    for (int i = 0; read->cigar_length > 2 && i < read->cigar_length; i++) {
        uint32_t operation = mapping_operation(read, i);
        if (cigar_kind(operation) == CIGAR_SKIP && !(counted && has_intron_at(counted, position)))
            bases += cigar_count(operation);
        position += spans_reference(cigar_kind(operation)) ? cigar_count(operation) : 0;
    }
    return bases;
}

/* Returns the insert of an inward pair, or else MAX_INSERT. */
static int64_t tally_pair(Tally *tally, const Mapping *a, const Mapping *b) {
    Counters *counters = &tally->counters;
    counters->paired += 2;
    counters->singletons += a->is_mapped != b->is_mapped;
    if (!a->is_mapped || !b->is_mapped)
        return MAX_INSERT;
    counters->both_mapped += 2;
    if (a->contig != b->contig) {
        counters->mate_elsewhere += 2;
        counters->mate_elsewhere_confident += (a->mapq >= CONFIDENT_MAPQ) + (b->mapq >= CONFIDENT_MAPQ);
        return MAX_INSERT;
    }
    /* A placement with no CIGAR is all 5' end. */
    PairShape shape = pair_shape(&(Placement){.position = a->five_prime, .reverse = a->reverse},
                                 &(Placement){.position = b->five_prime, .reverse = b->reverse}, NULL);
    if (shape.orientation == ORIENTATION_FR)
        shape.insert = max_int64(0, shape.insert - intron_bases(a, NULL) - intron_bases(b, a));
    if (shape.insert > MAX_INSERT)
        return MAX_INSERT;
    counters->orientations[shape.orientation]++;
    if (tally->contigs)
        counters->inserts[shape.insert]++; // NOLINT(clang-analyzer-security.ArrayBound): a distance, checked above
    return shape.orientation == ORIENTATION_FR ? shape.insert : MAX_INSERT;
}

/* Another program's soft clip may lie inside a hard one. */
static int soft_clipped_tail(const Mapping *read) {
    int last = read->reverse ? 0 : read->cigar_length - 1;
    uint32_t operation = mapping_operation(read, last);
    if (cigar_kind(operation) == CIGAR_HARD_CLIP && read->cigar_length > 1)
        operation = mapping_operation(read, read->reverse ? 1 : last - 1);
    return cigar_kind(operation) == CIGAR_SOFT_CLIP && read->length > 0 ? cigar_count(operation) : 0;
}

/* Its end is clipped, and the clip lies past the mate's start or opens like a known adapter. */
static bool reads_through(const Mapping *read, int64_t insert) {
    int clip = soft_clipped_tail(read);
    if (clip == 0)
        return false;
    int start = read->length - clip;
    if (clip >= MIN_ADAPTER && distance(insert, start) <= ADAPTER_SLACK)
        return true;
    for (int at = max_int(start - ADAPTER_SLACK, 0); at <= start && at + MIN_ADAPTER <= read->length; at++)
        for (size_t i = 0; i < sizeof COMMON_ADAPTERS; i += MAX_ADAPTER_LENGTH + 1)
            if (memcmp(read->bases + at, &COMMON_ADAPTERS[i], MIN_ADAPTER) == 0)
                return true;
    return false;
}

/* The loop's fixed length lets the compiler use vectors. */
static int count_letter(const char *bases, uint8_t length, char letter) {
    _Static_assert((int)JUDGED_BASES <= (int)READ_TEXT_SLACK, "the loop may pass the read's end");
    uint8_t count = 0;
    for (int i = 0; i < JUDGED_BASES; i++)
        count += ((uint8_t)i < length) & (bases[i] == letter);
    return count;
}

/* Bisulfite leaves under a sixteenth of C, and over a third of T. Runs of one letter lack the A that remains. */
static void tally_composition(Counters *counters, const Mapping *read) {
    uint8_t length = (uint8_t)min_int(read->length, JUDGED_BASES);
    int a = count_letter(read->bases, length, 'A'), t = count_letter(read->bases, length, 'T');
    int c = count_letter(read->bases, length, 'C'), g = count_letter(read->bases, length, 'G');
    counters->unmapped_first++;
    counters->look_treated += 16 * c <= length && c < g && 3 * t > length && 8 * a > length;
    counters->look_like_complement += 16 * g <= length && g < c && 3 * a > length && 8 * t > length;
}

static void tally_read(Tally *tally, const Mapping *read, int mate, int64_t insert) {
    Counters *counters = &tally->counters;
    counters->reads++;
    counters->trimmed_adapter += read->tail >= TAIL_ADAPTER;
    counters->trimmed_poly_g += read->tail == TAIL_POLY_G;
    counters->trimmed_unmapped += read->tail != TAIL_NONE && !read->is_mapped;
    if (read->is_mapped) {
        counters->mapped++;
        counters->proper += read->proper;
        counters->mapq[min_int(read->mapq, MAPQ_VALUES - 1)]++;
        counters->read_through += read->tail >= TAIL_ADAPTER || reads_through(read, insert);
    } else if (read->length > MAX_READ_LENGTH) {
        counters->too_long++;
    } else {
        counters->unmapped_lengths[read->length]++;
        if (mate == 0)
            tally_composition(counters, read);
    }
    if (!tally->contigs)
        return;
    counters->bases += (uint64_t)read->length;
    if (read->is_mapped) {
        tally->contigs[read->contig].reads++;
        tally_bases(tally, read, mate);
    }
}

void tally_fragment(Tally *tally, const Mapping *first, const Mapping *second) {
    int64_t insert = second ? tally_pair(tally, first, second) : MAX_INSERT;
    tally_read(tally, first, 0, insert);
    if (second)
        tally_read(tally, second, 1, insert);
}

/* Also counts the read's records besides its primary one. */
static inline Mapping take_result(Counters *counters, const ReadBatch *batch, const BatchResults *results,
                                  uint32_t number) {
    const Read *read = &batch_reads(batch)[number];
    ReadResult result = results->reads[number];
    const char *bases = read_text(batch, read) + read->bases;
    const Placement *primary = primary_of(results, number);
    if (!primary)
        return (Mapping){.bases = bases, .length = (int)read->length, .tail = result.tail};
    counters->split += result.count > 1 && primary[1].kind == PLACEMENT_SUPPLEMENTARY;
    for (const Placement *other = primary + 1; other < primary + result.count; other++) {
        counters->supplementary += other->kind == PLACEMENT_SUPPLEMENTARY;
        counters->secondary += other->kind == PLACEMENT_SECONDARY;
    }
    return (Mapping){.bases = bases,
                     .length = (int)read->length,
                     .tail = result.tail,
                     .is_mapped = true,
                     .reverse = primary->reverse,
                     .proper = result.proper,
                     .is_exact = is_exact(primary),
                     .mapq = primary->mapq,
                     .conversion = primary->conversion,
                     .contig = primary->contig,
                     .position = primary->position,
                     .five_prime = placement_five_prime(primary, results->cigars),
                     .cigar = (const char *)(results->cigars + primary->cigar),
                     .cigar_length = primary->cigar_length};
}

/* A pair is counted at its read 2. */
void tally_slice(Tally *tally, const ReadBatch *batch, const BatchResults *results, ReadSlice slice) {
    for (uint32_t number = slice.first; number < slice.end; number++) {
        if (tally->contigs)
            look_ahead(index_reference(tally->index), batch, results, number);
        else
            look_ahead_in_results(results, batch->count, number);
        int to_mate = mate_offset(batch, number);
        if (to_mate > 0)
            continue;
        Mapping last = take_result(&tally->counters, batch, results, number);
        if (to_mate == 0) {
            tally_fragment(tally, &last, NULL);
            continue;
        }
        Mapping first = take_result(&tally->counters, batch, results, number - 1);
        tally_fragment(tally, &first, &last);
    }
}
