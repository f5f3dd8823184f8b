#include "observe.h"

#include "recalibration/known_sites.h"
#include "support/prefetch.h"
#include "usual_quality.h"

enum {
    UNKNOWN_MAPQ = 255,
    TAKES_READ = 1, /* the bits of bam_cigar_type */
    TAKES_REFERENCE = 2,
    ALIGNS = TAKES_READ | TAKES_REFERENCE,
};

bool record_is_observed(const char *record) {
    BamCore core = record_core(record);
    return !(core.flags & (BAM_FUNMAP | BAM_FSECONDARY | BAM_FDUP | BAM_FQCFAIL)) && core.mapq != 0 &&
           core.mapq != UNKNOWN_MAPQ && core.length <= MAX_READ_LENGTH && has_qualities(record);
}

void observe_prefetch(const Observer *observer, const char *record) {
    enum { USUAL_WORDS = 4 };
    Place place = record_core(record).place;
    if ((uint32_t)place.contig >= observer->reference->contig_count)
        return;
    int64_t word = (observer->reference->contigs[place.contig].start + place.position) >> 6;
    prefetch_bytes((const char *)&observer->reference->words[word], USUAL_WORDS * sizeof(BaseWord) + CACHE_LINE);
    prefetch(&observer->known[word]);
    prefetch(&observer->known[word + USUAL_WORDS - 1]);
}

/* The place on the contig of the adapter's nearest base, as the mate tells it, or -1. */
static int64_t adapter_boundary(BamCore core, int64_t span) {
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
} Range;

/* The bases between the soft clips and short of the adapter. Empty for a record at odds with itself or its contig. */
static Range observed_range(const Reference *reference, const char *record) {
    BamCore core = record_core(record);
    int64_t boundary = adapter_boundary(core, record_span(record)), position = core.place.position, at = 0;
    int64_t begin = 0, end = core.length;
    for (int i = 0; i < core.cigar_length; i++) {
        uint32_t operation = record_operation(record, i);
        int64_t count = bam_cigar_oplen(operation);
        int type = bam_cigar_type(bam_cigar_op(operation));
        if (bam_cigar_op(operation) == BAM_CSOFT_CLIP) {
            begin = at == 0 ? count : begin;
            end = at == 0 ? end : min_int64(end, at);
        } else if ((type & TAKES_REFERENCE) && position <= boundary && boundary < position + count) {
            int64_t offset = type == ALIGNS ? boundary - position : 0;
            if (core.flags & BAM_FREVERSE)
                begin = at + offset + (type == ALIGNS);
            else
                end = at + offset;
        }
        at += type & TAKES_READ ? count : 0;
        position += type & TAKES_REFERENCE ? count : 0;
    }
    bool is_sound = at == core.length && (uint32_t)core.place.contig < reference->contig_count &&
                    core.place.position >= 0 && position <= reference->contigs[core.place.contig].length;
    return is_sound ? (Range){(int)begin, (int)end} : (Range){0};
}

static uint64_t load_word(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* A byte of ones for each of the low eight bits. */
static uint64_t spread_bits(uint64_t bits) {
    uint64_t alone = (bits & 0xff) * EVERY_BYTE & UINT64_C(0x8040201008040201);
    return ((alone + 0x7f * EVERY_BYTE) >> 7 & EVERY_BYTE) * 0xff;
}

/* Hides the `known` ones among up to 64 bases from `at` on, and returns them all. */
static BaseWord take_bases_plainly(Covariates *covariates, int at, int count, uint64_t known) {
    BaseWord word = {0};
    for (int i = 0; i < count; i += 8) {
        uint64_t bases = load_word(covariates->bases + at + i);
        word.low |= gather_plane(bases, 0) << i;
        word.high |= gather_plane(bases, 1) << i;
        uint64_t qualities = load_word(covariates->qualities + at + i) & ~spread_bits(known >> i);
        memcpy(covariates->qualities + at + i, &qualities, sizeof qualities);
    }
    return word;
}

#ifdef __x86_64__
AVX2_CODE static BaseWord take_bases_with_avx2(Covariates *covariates, int at, uint64_t known) {
    const __m256i byte_of_lane = _mm256_setr_epi64x(0, EVERY_BYTE, 2 * EVERY_BYTE, 3 * EVERY_BYTE);
    const __m256i bit_of_lane = _mm256_set1_epi64x((int64_t)UINT64_C(0x8040201008040201));
    for (uint8_t *qualities = covariates->qualities + at; known; known >>= AVX2_BYTES, qualities += AVX2_BYTES) {
        __m256i bits = _mm256_shuffle_epi8(_mm256_set1_epi32((int)known), byte_of_lane) & bit_of_lane;
        store_vector(qualities, load_vector(qualities) & _mm256_cmpeq_epi8(bits, _mm256_setzero_si256()));
    }
    const uint8_t *bases = covariates->bases + at;
    return (BaseWord){.low = plane_with_avx2(bases, 0), .high = plane_with_avx2(bases, 1)};
}
#endif

/* For up to 64 aligned bases from `at` on: hides those at known sites, and returns which differ. */
static uint64_t compare_bases(Observer *observer, int at, int count, int64_t position) {
    Covariates *covariates = &observer->covariates;
    uint64_t known = known_from(observer->known, position) & low_bits(count);
    BaseWord read =
        AVX2_OR(take_bases_with_avx2(covariates, at, known), take_bases_plainly(covariates, at, count, known));
    BaseWord expected = bases_from(observer->reference->words, position);
    return ((read.low ^ expected.low) | (read.high ^ expected.high) | expected.ambiguous) & low_bits(count) & ~known;
}

static bool has_known_site(const uint64_t *known, int64_t position, int count) {
    for (int done = 0; done < count; done += 64)
        if (known_from(known, position + done) & low_bits(count - done))
            return true;
    return false;
}

static int cycle_of(const Covariates *covariates, int at) {
    return covariates->first_cycle + (at - covariates->begin) * covariates->cycle_step;
}

static void sample_deamination(Observer *observer, Range aligned, int64_t position) {
    const Covariates *covariates = &observer->covariates;
    bool reverse = covariates->cycle_step < 0;
    int places[] = {reverse ? covariates->end - 1 : covariates->begin, (covariates->begin + covariates->end) / 2};
    for (int i = 0; i < DEAMINATION_PLACES; i++) {
        int at = places[i], complement = reverse ? 3 : 0;
        if (at < aligned.begin || at >= aligned.end)
            continue;
        bool is_c = base_at(observer->reference->words, position + at - aligned.begin) == (BASE_C ^ complement);
        observer->deamination[i].observations += is_c;
        observer->deamination[i].errors += is_c & (covariates->bases[at] == (BASE_T ^ complement));
    }
}

/* Sets the quality of each base that a known site covers to 0, and lists the mismatches. Returns their number. */
static int walk_alignment(Observer *observer, const char *record, uint16_t *mismatches) {
    BamCore core = record_core(record);
    Covariates *covariates = &observer->covariates;
    int64_t position = observer->reference->contigs[core.place.contig].start + core.place.position;
    int found = 0;
    for (int i = 0, at = 0; i < core.cigar_length; i++) {
        uint32_t operation = record_operation(record, i);
        int count = (int)bam_cigar_oplen(operation), type = bam_cigar_type(bam_cigar_op(operation));
        Range kept = {max_int(at, covariates->begin), min_int(at + count, covariates->end)};
        if (type == ALIGNS) {
            if (covariates->mate == 0)
                sample_deamination(observer, kept, position + kept.begin - at);
            for (int from = kept.begin; from < kept.end; from += 64) {
                uint64_t differs = compare_bases(observer, from, min_int(kept.end - from, 64), position + from - at);
                for (; differs; differs &= differs - 1)
                    mismatches[found++] = (uint16_t)(from + lowest_bit(differs));
            }
        } else if (type == TAKES_READ) { /* an insertion counts unless it lies within a site */
            if (kept.begin < kept.end && (known_from(observer->known, position - 1) & 3) == 3)
                memset(covariates->qualities + kept.begin, 0, (size_t)(kept.end - kept.begin));
        } else if (bam_cigar_op(operation) == BAM_CDEL) { /* a site in a deletion covers the bases beside it */
            if (at > max_int(covariates->begin, 0) && at < covariates->end &&
                has_known_site(observer->known, position, count))
                covariates->qualities[at - 1] = covariates->qualities[at] = 0;
        }
        at += type & TAKES_READ ? count : 0;
        position += type & TAKES_REFERENCE ? count : 0;
    }
    return found;
}

static void hide_ambiguous_bases(Covariates *covariates) {
    for (int i = covariates->begin; i < covariates->end; i += (int)sizeof(Bytes)) {
        Bytes is_plain = (Bytes)((load_bytes(covariates->bases + i) & NO_CONTEXT) == 0);
        store_bytes(covariates->qualities + i, load_bytes(covariates->qualities + i) & is_plain);
    }
}

static void count_singly(const Covariates *covariates, ErrorCounts *counts) {
    const uint8_t *qualities = covariates->qualities, *contexts = covariates->contexts;
    uint64_t *by_cycle = counts->by_cycle + cycle_row(counts, OBSERVATIONS, covariates->mate, 0);
    size_t cycles = (size_t)counts->cycles;
    ptrdiff_t cycle = covariates->first_cycle, step = covariates->cycle_step;
#pragma GCC unroll 4
    for (ptrdiff_t at = covariates->begin, end = covariates->end; at < end; at++, cycle += step) {
        size_t quality = qualities[at], context = contexts[at];
        counts->by_context[OBSERVATIONS][quality][context]++;
        by_cycle[quality * cycles + (size_t)cycle]++;
    }
}

void observe_record(Observer *observer, const char *record, ErrorCounts *counts) {
    Range range = observed_range(observer->reference, record);
    if (range.begin >= range.end)
        return;
    Covariates *covariates = &observer->covariates;
    find_covariates(covariates, record, range.begin, range.end);
    hide_ambiguous_bases(covariates);
    uint16_t mismatches[MAX_READ_LENGTH];
    int mismatch_count = walk_alignment(observer, record, mismatches);

    if (!AVX2_OR(count_by_usual_quality(covariates, counts), false))
        count_singly(covariates, counts);
    const uint8_t *qualities = covariates->qualities, *contexts = covariates->contexts;
    for (int i = 0; i < mismatch_count; i++) {
        int at = mismatches[i];
        counts->by_context[ERRORS][qualities[at]][contexts[at]]++;
        counts->by_cycle[cycle_row(counts, ERRORS, covariates->mate, qualities[at]) + cycle_of(covariates, at)]++;
    }
}
