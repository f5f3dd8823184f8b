/* Counts a read or a pair, on either device. */
#pragma once
#include <assert.h>

#include "batch/adapters.h"
#include "batch/reads.h"
#include "statistics/tally_bases.h"

enum {
    MIN_ADAPTER = 10,  /* the bases of adapter that tell read-through from chance */
    ADAPTER_SLACK = 3, /* an adapter's first bases may match the reference, and so escape the clip */
    JUDGED_BASES = 64, /* of an unmapped read, for signs of bisulfite */
};

HOST_DEVICE bool has_intron_at(const Mapping *read, int64_t start) {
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
HOST_DEVICE int64_t intron_bases(const Mapping *read, const Mapping *counted) {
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
HOST_DEVICE int64_t tally_pair(const TallySums *sums, const Mapping *a, const Mapping *b) {
    Counters *counters = sums->counters;
    add_to(&counters->paired, 2);
    count_if(&counters->singletons, a->is_mapped != b->is_mapped);
    if (!a->is_mapped || !b->is_mapped)
        return MAX_INSERT;
    add_to(&counters->both_mapped, 2);
    if (a->contig != b->contig) {
        add_to(&counters->mate_elsewhere, 2);
        count_if(&counters->mate_elsewhere_confident, a->mapq >= CONFIDENT_MAPQ);
        count_if(&counters->mate_elsewhere_confident, b->mapq >= CONFIDENT_MAPQ);
        return MAX_INSERT;
    }
    PairShape shape = shape_of_ends(a->five_prime, a->reverse, b->five_prime, b->reverse);
    if (shape.orientation == ORIENTATION_FR)
        shape.insert = max_int64(0, shape.insert - intron_bases(a, NULL) - intron_bases(b, a));
    if (shape.insert > MAX_INSERT)
        return MAX_INSERT;
    add_to(&counters->orientations[shape.orientation], 1);
    if (sums->contigs)
        add_to(&counters->inserts[shape.insert], 1);
    return shape.orientation == ORIENTATION_FR ? shape.insert : (int64_t)MAX_INSERT;
}

/* Another program's soft clip may lie inside a hard one. */
HOST_DEVICE int soft_clipped_tail(const Mapping *read) {
    int last = read->reverse ? 0 : read->cigar_length - 1;
    uint32_t operation = mapping_operation(read, last);
    if (cigar_kind(operation) == CIGAR_HARD_CLIP && read->cigar_length > 1)
        operation = mapping_operation(read, read->reverse ? 1 : last - 1);
    return cigar_kind(operation) == CIGAR_SOFT_CLIP && read->length > 0 ? cigar_count(operation) : 0;
}

/* Its end is clipped, and the clip lies past the mate's start or opens like a known adapter. */
HOST_DEVICE bool reads_through(const Mapping *read, int64_t insert) {
    int clip = soft_clipped_tail(read);
    if (clip == 0)
        return false;
    int start = read->length - clip;
    if (clip >= MIN_ADAPTER && distance(insert, start) <= ADAPTER_SLACK)
        return true;
    for (int at = max_int(start - ADAPTER_SLACK, 0); at <= start && at + MIN_ADAPTER <= read->length; at++)
        for (size_t i = 0; i < sizeof COMMON_ADAPTERS; i += MAX_ADAPTER_LENGTH + 1)
            if (bytes_match(read->bases + at, &COMMON_ADAPTERS[i], MIN_ADAPTER))
                return true;
    return false;
}

/* The loop's fixed length lets the compiler use vectors. */
HOST_DEVICE int count_letter(const char *bases, uint8_t length, char letter) {
    static_assert((int)JUDGED_BASES <= (int)READ_TEXT_SLACK, "the loop may pass the read's end");
    uint8_t count = 0;
    for (int i = 0; i < JUDGED_BASES; i++)
        count += ((uint8_t)i < length) & (bases[i] == letter);
    return count;
}

/* Bisulfite leaves under a sixteenth of C, and over a third of T. Runs of one letter lack the A that remains. */
HOST_DEVICE void tally_composition(Counters *counters, const Mapping *read) {
    uint8_t length = (uint8_t)min_int(read->length, JUDGED_BASES);
    int a = count_letter(read->bases, length, 'A'), t = count_letter(read->bases, length, 'T');
    int c = count_letter(read->bases, length, 'C'), g = count_letter(read->bases, length, 'G');
    add_to(&counters->unmapped_first, 1);
    count_if(&counters->look_treated, 16 * c <= length && c < g && 3 * t > length && 8 * a > length);
    count_if(&counters->look_like_complement, 16 * g <= length && g < c && 3 * a > length && 8 * t > length);
}

HOST_DEVICE void tally_read(const TallySums *sums, const Mapping *read, int mate, int64_t insert) {
    Counters *counters = sums->counters;
    add_to(&counters->reads, 1);
    count_if(&counters->trimmed_adapter, read->tail >= TAIL_ADAPTER);
    count_if(&counters->trimmed_poly_g, read->tail == TAIL_POLY_G);
    count_if(&counters->trimmed_unmapped, read->tail != TAIL_NONE && !read->is_mapped);
    if (read->is_mapped) {
        add_to(&counters->mapped, 1);
        count_if(&counters->proper, read->proper);
        add_to(&counters->mapq[min_int(read->mapq, MAPQ_VALUES - 1)], 1);
        count_if(&counters->read_through, read->tail >= TAIL_ADAPTER || reads_through(read, insert));
    } else if (read->length > MAX_READ_LENGTH) {
        add_to(&counters->too_long, 1);
    } else {
        add_to(&counters->unmapped_lengths[read->length], 1);
        if (mate == 0)
            tally_composition(counters, read);
    }
    if (!sums->contigs)
        return;
    add_to(&counters->bases, (uint64_t)read->length);
    if (read->is_mapped) {
        add_to(&sums->contigs[read->contig].reads, 1);
        tally_bases(sums, read, mate);
    }
}

/* Counts a pair or, if `second` is NULL, a single read. */
HOST_DEVICE void tally_fragment(const TallySums *sums, const Mapping *first, const Mapping *second) {
    int64_t insert = second ? tally_pair(sums, first, second) : (int64_t)MAX_INSERT;
    tally_read(sums, first, 0, insert);
    if (second)
        tally_read(sums, second, 1, insert);
}
