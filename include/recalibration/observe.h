/* Compares a record with the reference, and finds which of its bases count by GATK's rules. */
#pragma once
#include "batch/cigar.h"
#include "recalibration/error_cells.h"
#include "recalibration/known_sites.h"

enum { UNKNOWN_MAPQ = 255, READ_WORDS_AT_MOST = MAX_READ_LENGTH / 64 };

/* Whether it is placed with some confidence, and is no duplicate. */
HOST_DEVICE bool record_is_observed(const char *record) {
    BamCore core = record_core(record);
    return !(core.flags & (BAM_FUNMAP | BAM_FSECONDARY | BAM_FDUP | BAM_FQCFAIL)) && core.mapq != 0 &&
           core.mapq != UNKNOWN_MAPQ && core.length <= MAX_READ_LENGTH && has_qualities(record);
}

/* The place on the contig of the adapter's nearest base, as the mate tells it, or -1. */
HOST_DEVICE int64_t adapter_boundary(BamCore core, int64_t span) {
    bool reverse = core.flags & BAM_FREVERSE, mate_reverse = core.flags & BAM_FMREVERSE;
    if (!(core.flags & BAM_FPAIRED) || (core.flags & BAM_FMUNMAP) || !core.template_length || reverse == mate_reverse)
        return -1;
    int64_t start = core.place.position, mate = core.mate_place.position;
    if (reverse)
        return start + span - 1 > mate ? mate - 1 : -1;
    return start <= mate + core.template_length ? start + distance(core.template_length, 0) : -1;
}

typedef struct {
    int begin, end;
} BaseRange;

/* The bases between the soft clips and short of the adapter. Empty for a record at odds with itself or its contig. */
HOST_DEVICE BaseRange observed_range(const Reference *reference, const char *record) {
    BamCore core = record_core(record);
    int64_t boundary = adapter_boundary(core, record_span(record)), position = core.place.position, at = 0;
    int64_t begin = 0, end = core.length;
    for (int i = 0; i < core.cigar_length; i++) {
        uint32_t operation = record_operation(record, i);
        int64_t count = cigar_count(operation);
        int kind = cigar_kind(operation);
        if (kind == CIGAR_SOFT_CLIP) {
            begin = at == 0 ? count : begin;
            end = at == 0 ? end : min_int64(end, at);
        } else if (spans_reference(kind) && position <= boundary && boundary < position + count) {
            int64_t offset = aligns_bases(kind) ? boundary - position : 0;
            if (core.flags & BAM_FREVERSE)
                begin = at + offset + aligns_bases(kind);
            else
                end = at + offset;
        }
        at += spans_read(kind) ? count : 0;
        position += spans_reference(kind) ? count : 0;
    }
    bool is_sound = at == core.length && (uint32_t)core.place.contig < reference->contig_count &&
                    core.place.position >= 0 && position <= reference->contigs[core.place.contig].length;
    BaseRange range = {is_sound ? (int)begin : 0, is_sound ? (int)end : 0};
    return range;
}

/* A record, with a bit for each base in each array. A further word lets bits straddle two. */
typedef struct {
    Covariates covariates;
    BaseWord padded_bases[READ_WORDS_AT_MOST + 3]; /* from a word before SEQ on, so the first has an earlier base */
    uint64_t hidden[READ_WORDS_AT_MOST + 1];       /* by a known site */
    uint64_t differing[READ_WORDS_AT_MOST + 1];
} Observation;

/* The 64 from `at` on, which may be -1. */
HOST_DEVICE BaseWord observed_bases(const Observation *seen, int at) {
    return bases_from(seen->padded_bases, 64 + at);
}

HOST_DEVICE void start_observation(Observation *seen, const char *record, BaseRange range) {
    const BaseWord none = ZEROED;
    int words = (range.end + 63) / 64;
    seen->covariates = covariates_of(record, range.begin, range.end);
    seen->padded_bases[0] = seen->padded_bases[words + 1] = seen->padded_bases[words + 2] = none;
    for (int word = 0; word < words; word++)
#ifdef WITH_AVX2
        seen->padded_bases[word + 1] = pack_code_vector(seen->covariates.codes + 32 * word);
#else
        seen->padded_bases[word + 1] =
            pack_codes(seen->covariates.codes + 32 * word, min_int(range.end - 64 * word, 64));
#endif
    for (int word = 0; word <= words; word++)
        seen->hidden[word] = seen->differing[word] = 0;
}

HOST_DEVICE void put_base_bits(uint64_t *words, int at, uint64_t bits) {
    words[at / 64] |= bits << at % 64;
    words[at / 64 + 1] |= bits >> 1 >> (63 - at % 64);
}

/* `position` is that of the first of the `aligned` bases. */
HOST_DEVICE void compare_aligned(Observation *seen, const Reference *reference, const uint64_t *known,
                                 BaseRange aligned, int64_t position) {
    for (int at = aligned.begin; at < aligned.end; at += 64, position += 64) {
        BaseWord own = observed_bases(seen, at), other = bases_from(reference->words, position);
        uint64_t inside = low_bits(aligned.end - at);
        put_base_bits(seen->hidden, at, known_from(known, position) & inside);
        put_base_bits(seen->differing, at,
                      ((own.low ^ other.low) | (own.high ^ other.high) | other.ambiguous) & inside);
    }
}

HOST_DEVICE void sample_deamination(const Covariates *covariates, const Reference *reference, BaseRange aligned,
                                    int64_t position, ErrorRate *rates) {
    int complement = covariates->is_reverse ? 3 : 0,
        first = covariates->is_reverse ? covariates->end - 1 : covariates->begin;
    for (int i = 0; i < DEAMINATION_PLACES; i++) {
        int at = i == AT_FIRST_CYCLE ? first : (covariates->begin + covariates->end) / 2;
        if (at < aligned.begin || at >= aligned.end ||
            base_at(reference->words, position + at - aligned.begin) != (BASE_C ^ complement))
            continue;
        add_to(&rates[i].observations, 1);
        if (base_of_code(bam_seqi(covariates->codes, at)) == (BASE_T ^ complement))
            add_to(&rates[i].errors, 1);
    }
}

HOST_DEVICE bool has_known_site(const uint64_t *known, int64_t position, int count) {
    for (int done = 0; done < count; done += 64)
        if (known_from(known, position + done) & low_bits(count - done))
            return true;
    return false;
}

/* Fills in which bases are hidden, and which differ. */
HOST_DEVICE void walk_alignment(Observation *seen, const Reference *reference, const uint64_t *known,
                                const char *record, ErrorRate *deamination) {
    BamCore core = record_core(record);
    const Covariates *covariates = &seen->covariates;
    int64_t position = reference->contigs[core.place.contig].start + core.place.position;
    for (int i = 0, at = 0; i < core.cigar_length; i++) {
        uint32_t operation = record_operation(record, i);
        int count = cigar_count(operation), kind = cigar_kind(operation);
        BaseRange kept = {max_int(at, covariates->begin), min_int(at + count, covariates->end)};
        if (aligns_bases(kind)) {
            if (covariates->mate == 0)
                sample_deamination(covariates, reference, kept, position + kept.begin - at, deamination);
            compare_aligned(seen, reference, known, kept, position + kept.begin - at);
        } else if (spans_read(kind)) { /* an insertion counts unless it lies within a site */
            for (int from = kept.begin; from < kept.end && (known_from(known, position - 1) & 3) == 3; from += 64)
                put_base_bits(seen->hidden, from, low_bits(kept.end - from));
        } else if (kind == CIGAR_DELETION) { /* a site in a deletion covers the bases beside it */
            if (at > max_int(covariates->begin, 0) && at < covariates->end && has_known_site(known, position, count))
                put_base_bits(seen->hidden, at - 1, 3);
        }
        at += spans_read(kind) ? count : 0;
        position += spans_reference(kind) ? count : 0;
    }
}
