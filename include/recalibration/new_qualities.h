/* One platform unit's new qualities, as tables of small numbers, and giving them to a record. */
#pragma once
#include "batch/reads.h"
#include "batch/sorted_part.h"
#include "batch/tag_walk.h"
#include "recalibration/covariates.h"

enum {
    CYCLE_MARGIN = 32, /* before the first cycle and after the last, for a vector to reach into */
};

/* A base's new quality is the sum of its two entries. */
typedef struct {
    int8_t by_context[CONTEXTS + 1]; /* the same for both mates */
    int8_t by_cycle[MAX_READ_LENGTH + 2 * CYCLE_MARGIN];
} QualityRow;

typedef struct {
    bool is_fitted; /* or the unit had no base to count, and keeps its qualities */
    QualityRow rows[MATES][QUALITIES];
} QualityModel;

#ifndef WITH_AVX2
/* `rows` are those of the record's mate. */
HOST_DEVICE void look_up_qualities(const Covariates *covariates, const QualityRow *rows, uint8_t *qualities) {
    int step = cycle_step(covariates), earlier = BASE_N;
    int at = covariates->is_reverse ? covariates->last : covariates->first;
    for (int left = covariates->last - covariates->first; left >= 0; left--, at += step) {
        int own = base_of_code(bam_seqi(covariates->codes, at)), quality = qualities[at];
        if (is_recalibrated(quality)) {
            int sum = rows[quality].by_cycle[CYCLE_MARGIN + cycle_at(covariates, at)] +
                      rows[quality].by_context[context_of(covariates, earlier, own)];
            qualities[at] = (uint8_t)min_int(max_int(sum, 1), MAX_BASE_QUALITY);
        }
        earlier = own;
    }
}
#else
/* The new qualities of the 32 bases from `at` on, if all had the row's. NO_CONTEXT is a byte's highest bit here. */
static inline __m256i look_up_vector(const Covariates *covariates, const QualityRow *row, int at, __m256i contexts) {
    const int8_t *entry = &row->by_cycle[CYCLE_MARGIN + cycle_at(covariates, at)];
    __m256i of_cycles =
        covariates->is_reverse ? reverse_bytes(load_vector(entry + 1 - AVX2_BYTES)) : load_vector(entry);
    __m256i sums = _mm256_adds_epi8(of_cycles, look_up_nibbles((const char *)row->by_context, contexts));
    return _mm256_min_epi8(_mm256_max_epi8(sums, _mm256_set1_epi8(1)), _mm256_set1_epi8(MAX_BASE_QUALITY));
}

/* The same, for all of a vector's bases that have one quality at once. */
static inline void look_up_qualities(const Covariates *covariates, const QualityRow *rows, uint8_t *qualities) {
    uint8_t padded[MAX_READ_LENGTH + 3 * AVX2_BYTES], *bases = padded + AVX2_BYTES;
    for (int at = 0; at < covariates->end; at += AVX2_BYTES)
        store_vector(bases + at, bases_of_codes(covariates->codes + at / 2));
    bases[covariates->first - 1] = bases[covariates->last + 1] = BASE_N;
    const __m256i places =
        _mm256_setr_epi64x(0x0706050403020100, 0x0f0e0d0c0b0a0908, 0x1716151413121110, 0x1f1e1d1c1b1a1918);
    for (int at = covariates->first; at <= covariates->last; at += AVX2_BYTES) {
        __m256i own = load_vector(bases + at), earlier = load_vector(bases + at - cycle_step(covariates));
        __m256i contexts =
            ((_mm256_slli_epi16(earlier, 2) | own) ^ _mm256_set1_epi8((char)context_of(covariates, 0, 0))) |
            _mm256_slli_epi16((earlier | own) & _mm256_set1_epi8(BASE_N), 5);
        __m256i inside =
            _mm256_cmpgt_epi8(_mm256_set1_epi8((char)min_int(covariates->last + 1 - at, AVX2_BYTES)), places);
        __m256i old = load_vector(qualities + at), changed = old;
        for (unsigned left = top_bits(inside); left;) {
            int quality = qualities[at + lowest_bit(left)];
            __m256i same = _mm256_cmpeq_epi8(old, _mm256_set1_epi8((char)quality)) & inside;
            left &= ~top_bits(same);
            if (is_recalibrated(quality))
                changed = _mm256_blendv_epi8(changed, look_up_vector(covariates, &rows[quality], at, contexts), same);
        }
        store_vector(qualities + at, changed);
    }
}
#endif

/* The record has qualities, at most MAX_READ_LENGTH. */
HOST_DEVICE void recalibrate_qualities(const QualityModel *model, char *record) {
    const Covariates covariates = covariates_of(record, 0, (int)record_core(record).length);
    look_up_qualities(&covariates, model->rows[covariates.mate], (uint8_t *)record_qualities(record));
}

HOST_DEVICE void bin_qualities(const uint8_t *map, char *record) {
    uint8_t *qualities = (uint8_t *)record_qualities(record);
    for (uint32_t i = 0, length = record_core(record).length; i < length; i++)
        qualities[i] = map[qualities[i]];
}

/* The record is followed by its tag_room. An OQ that is there already is older, and stays. */
HOST_DEVICE void keep_original_qualities(char *record) {
    if (record_tag(record, "OQ"))
        return;
    BamCore core = record_core(record);
    const uint8_t *qualities = record_qualities(record);
    char *tag = record + record_size(record), *text = tag + TAG_OPENING;
    memcpy(tag, "OQZ", TAG_OPENING); // NOLINT(bugprone-not-null-terminated-result): the text follows
    for (uint32_t i = 0; i < core.length; i++)
        text[i] = (char)(min_int(qualities[i], MAX_BASE_QUALITY) + PHRED_OFFSET);
    text[core.length] = '\0';
    core.size += (uint32_t)tag_room(record);
    memcpy(record, &core.size, sizeof core.size);
}
