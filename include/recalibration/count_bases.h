/* Adds an observed record's bases to the counts.
 *
 * Most bases from a sequencer that bins its qualities have the same one. Those are counted 64 at a time, and only the
 * others singly. That spares a CPU most of its steps, and a card most of its atomic additions. */
#pragma once
#include "recalibration/observe.h"

/* A bit for each of up to 64 qualities. Bits past `count` may be anything. */
HOST_DEVICE uint64_t qualities_equal_to(const uint8_t *qualities, int count, int quality) {
#ifdef WITH_AVX2
    __m256i wanted = _mm256_set1_epi8((char)quality);
    uint64_t later = count > AVX2_BYTES ? top_bits(_mm256_cmpeq_epi8(load_vector(qualities + AVX2_BYTES), wanted)) : 0;
    return top_bits(_mm256_cmpeq_epi8(load_vector(qualities), wanted)) | later << AVX2_BYTES;
#else
    uint64_t bits = 0;
    for (int i = 0; i < count; i++)
        bits |= (uint64_t)(qualities[i] == quality) << i;
    return bits;
#endif
}

/* Of the 64 bases from `at` on, those from `begin` to before `end`. */
HOST_DEVICE uint64_t bits_between(int at, int begin, int end) {
    return low_bits(end - at) & ~low_bits(begin - at);
}

/* `bits` are of the bases from `at` on. */
HOST_DEVICE void count_singly(const Covariates *covariates, int at, uint64_t bits, int kind,
                              const ErrorCounts *counts) {
    for (; bits; bits &= bits - 1) {
        int place = at + lowest_bit(bits), quality = covariates->qualities[place];
        if (!is_recalibrated(quality))
            continue;
        add_to(&counts->cells->by_context[kind][quality][context_at(covariates, place)], 1);
        add_to(&cycle_row(counts, kind, covariates->mate, quality)[cycle_at(covariates, place)], 1);
    }
}

/* `edges` has a bit where a run of `usual` bases starts, and one just past each. */
HOST_DEVICE void count_runs(const Covariates *covariates, int at, uint64_t usual, uint64_t edges, uint64_t *steps) {
    for (; edges; edges &= edges - 1) {
        int bit = lowest_bit(edges);
        bool is_up = (usual >> bit & 1) != covariates->is_reverse;
        add_to(&steps[cycle_at(covariates, at + bit) + covariates->is_reverse], is_up ? 1 : UINT64_MAX);
    }
}

HOST_DEVICE void count_bases(const Observation *seen, const ErrorCounts *counts) {
    const Covariates *covariates = &seen->covariates;
    int begin = covariates->begin, end = covariates->end, step = cycle_step(covariates);
    int quality = usual_quality(covariates->qualities + begin, end - begin), of_bases[CONTEXTS] = {0};
    quality = is_recalibrated(quality) ? quality : (int)MIN_RECALIBRATED_QUALITY;
    uint64_t in_run = 0; /* whether the base before the word is usual */
    for (int at = begin / 64 * 64; at < end || in_run; at += 64) {
        uint64_t usual = 0;
        if (at < end) {
            BaseWord own = observed_bases(seen, at), earlier = observed_bases(seen, at - step);
            uint64_t counted = bits_between(at, begin, end) & ~own.ambiguous & ~seen->hidden[at / 64];
            uint64_t has_context =
                bits_between(at - step, covariates->first, covariates->last + 1) & ~earlier.ambiguous;
            usual =
                counted & has_context & qualities_equal_to(covariates->qualities + at, min_int(end - at, 64), quality);
            UNROLLED
            for (int i = 0; i < CONTEXTS; i++)
                of_bases[i] += popcount64(usual & bases_equal_to(earlier, i / 4) & bases_equal_to(own, i % 4));
            count_singly(covariates, at, counted & ~usual, OBSERVATIONS, counts);
            count_singly(covariates, at, counted & seen->differing[at / 64], ERRORS, counts);
        }
        count_runs(covariates, at, usual, usual ^ (usual << 1 | in_run),
                   cycle_row(counts, STEPS, covariates->mate, quality));
        in_run = usual >> 63;
    }
    UNROLLED
    for (int i = 0; i < CONTEXTS; i++)
        add_to(&counts->cells->by_context[OBSERVATIONS][quality][context_of(covariates, i / 4, i % 4)],
               (uint64_t)of_bases[i]);
}
