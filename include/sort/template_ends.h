/* The stage that finds what duplicate marking needs of each template's records, in a device's memory. */
#pragma once
#include "batch/alignment_tags.h"
#include "batch/card_piece.h"
#include "batch/mate_score.h"
#include "batch/mates.h"
#include "sort/location.h"
#include "sort/record_keys.h"

/* An end, from the highest bits down: the library, whether bisulfite treated the bottom strand, the unclipped 5'
 * position among all contigs', the strand. The host adds the library. */
enum { END_LIBRARY_SHIFT = 37, END_BOTTOM_SHIFT = 36 };

enum {
    MAX_READ_SCORE = INT16_MAX / 2,       /* Picard's cap */
    PASSED_QC_SCORE = MAX_READ_SCORE + 1, /* what Picard takes from a read that failed */
    CONTIG_GAP = 2 * MAX_READ_LENGTH,     /* keeps ends that hang off neighbouring contigs apart */
};

static_assert(2 * (REFERENCE_MARGIN + MAX_GENOME_LENGTH + (int64_t)MAX_CONTIGS * CONTIG_GAP) < INT64_C(1)
                                                                                                   << END_BOTTOM_SHIFT,
              "a position stays below the rest");

typedef struct {
    uint32_t unmapped_records, other_records; /* the second are mapped, and not primary */
    uint8_t reads;                            /* 2 for a pair */
    uint8_t compared_reads;                   /* the mapped ones, unless a record that counts is missing */

    /* The rest is set only if there are some. */
    uint8_t first_compared; /* 1 if that is read 2 */
    bool has_location;
    uint16_t score;          /* a sum of good base qualities */
    Location location;       /* without one, a hash of the name, which then breaks ties in its place */
    uint64_t end, other_end; /* the second is 0 for a read that shows one end */
} TemplateEnds;

/* What tells the molecule that a record came from. */
typedef struct {
    bool bisulfite; /* a molecule's two strands no longer match, and each is copied by itself */
    bool has_umis, has_short_molecules;
} EndRules;

typedef struct {
    Reference reference;
    EndRules rules;
    ReadRecords reads;
    TemplateEnds *ends; /* one for each read, but set only for the first of a template */
} EndsWork;

/* From one end inwards: another program's record may have a soft clip inside a hard one. */
HOST_DEVICE int clipped_bases(const char *record, int outermost, int step) {
    uint32_t outer = record_operation(record, outermost);
    bool may_go_on = cigar_kind(outer) == CIGAR_HARD_CLIP && record_core(record).cigar_length > 1;
    return clip_length(outer) + (may_go_on ? clip_length(record_operation(record, outermost + step)) : 0);
}

/* The end at which a read on that strand would start, `clip` bases outside the record's alignment. */
HOST_DEVICE uint64_t make_end(const EndsWork *work, const char *record, bool reverse, int clip) {
    Place place = record_core(record).place;
    int64_t position =
        work->reference.contigs[place.contig].start + (int64_t)place.contig * CONTIG_GAP + place.position;
    position += reverse ? record_span(record) - 1 + clip : -clip;
    uint64_t bottom = work->rules.bisulfite && record_conversion(record) == CONVERSION_G_TO_A;
    return bottom << END_BOTTOM_SHIFT | (uint64_t)position << 1 | reverse;
}

HOST_DEVICE uint64_t unclipped_end(const EndsWork *work, const char *record, bool is_right) {
    int last = record_core(record).cigar_length - 1;
    return make_end(work, record, is_right, is_right ? clipped_bases(record, last, -1) : clipped_bases(record, 0, 1));
}

HOST_DEVICE uint64_t five_prime_end(const EndsWork *work, const char *record) {
    return unclipped_end(work, record, record_core(record).flags & BAM_FREVERSE);
}

/* Where the molecule of a single read ends, as a mate would give it, or 0 if the read doesn't show that. UMIs tell
 * molecules apart better, and take one end alone. */
HOST_DEVICE uint64_t three_prime_end(const EndsWork *work, const char *record) {
    int flags = record_core(record).flags;
    if (flags & BAM_FPAIRED || work->rules.has_umis)
        return 0;
    TailKind tail = record_tail(record);
    if (tail != TAIL_ADAPTER && !work->rules.has_short_molecules)
        return 0;
    bool is_right = !(flags & BAM_FREVERSE);
    return tail == TAIL_NONE ? unclipped_end(work, record, is_right) : make_end(work, record, is_right, 0);
}

HOST_DEVICE int copy_score(const char *record) {
    return (int)min_int64(record_quality_sum(record), MAX_READ_SCORE) +
           (record_core(record).flags & BAM_FQCFAIL ? 0 : (int)PASSED_QC_SCORE);
}

HOST_DEVICE Location hashed_location(const char *record) {
    uint64_t hash = name_hash(record);
    Location location = {(int32_t)(hash >> 48) + INT16_MIN, (int32_t)(hash >> 32 & UINT16_MAX) + INT16_MIN,
                         (int32_t)(hash >> 16 & UINT16_MAX) + INT16_MIN};
    return location;
}

/* `record` and `mate` are mapped primary records; `mate` is read 2, or NULL. */
HOST_DEVICE void describe_copy(const EndsWork *work, const char *record, const char *mate, TemplateEnds *ends) {
    ends->compared_reads = mate ? 2 : 1;
    ends->end = five_prime_end(work, record);
    ends->other_end = mate ? five_prime_end(work, mate) : three_prime_end(work, record);
    ends->score = (uint16_t)(copy_score(record) + (mate ? copy_score(mate) : 0));
    ends->has_location = parse_location(record_name(record), record_core(record).name_size - 1U, &ends->location);
    if (!ends->has_location)
        ends->location = hashed_location(record);
}

HOST_DEVICE bool are_in_mates_order(const char *first, const char *second) {
    return record_mate_number(first) == 1 && record_mate_number(second) == 2;
}

/* 2 at a pair's read 1, 0 at its read 2, and 1 for any other read. */
HOST_DEVICE uint32_t reads_of_template(ReadRecords reads, uint32_t read) {
    const char *own = read_records(reads, read);
    if (read + 1 < reads.count && are_in_mates_order(own, read_records(reads, read + 1)))
        return 2;
    return read == 0 || !are_in_mates_order(read_records(reads, read - 1), own);
}

HOST_DEVICE const char *if_mapped(const char *record) {
    return record_core(record).flags & BAM_FUNMAP ? NULL : record;
}

/* Stage, for each read. As in Picard, a template is no duplicate if its primary record is missing, or that of a mapped
 * mate. */
HOST_DEVICE void find_ends(const EndsWork *work, uint32_t read) {
    TemplateEnds ends = ZEROED;
    ends.reads = (uint8_t)reads_of_template(work->reads, read);
    if (ends.reads == 0)
        return;
    const char *start = read_records(work->reads, read), *end = read_records(work->reads, read + ends.reads);
    for (const char *record = start; record < end; record += record_size(record)) {
        bool is_unmapped = record_core(record).flags & BAM_FUNMAP;
        ends.unmapped_records += is_unmapped;
        ends.other_records += !is_unmapped && !record_is_primary(record);
    }
    bool lacks_mate = ends.reads == 1 && (record_core(start).flags & (BAM_FPAIRED | BAM_FMUNMAP)) == BAM_FPAIRED;
    bool is_whole = record_is_primary(start) && !lacks_mate;
    const char *first = if_mapped(start);
    const char *second = ends.reads == 2 ? if_mapped(read_records(work->reads, read + 1)) : NULL;
    ends.first_compared = !first;
    if (is_whole && (first || second))
        describe_copy(work, first ? first : second, first ? second : NULL, &ends);
    work->ends[read] = ends;
}
