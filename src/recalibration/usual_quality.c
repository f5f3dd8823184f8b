#include "usual_quality.h"

#ifdef __x86_64__
enum { WORD_BASES = 64, MAX_WORDS = (MAX_READ_LENGTH + WORD_BASES - 1) / WORD_BASES };

/* A bit for each base, from the covariates' `begin`. */
typedef struct {
    int quality, word_count;
    uint64_t usual[MAX_WORDS]; /* it has that quality, and a context */
    uint64_t others[MAX_WORDS];
} UsualBases;

/* Returns whether they are at least half. The highest quality is usually the commonest too. */
AVX2_CODE static inline bool find_usual_bases(const Covariates *covariates, UsualBases *bases) {
    const uint8_t *qualities = covariates->qualities + covariates->begin;
    const uint8_t *contexts = covariates->contexts + covariates->begin;
    int length = covariates->end - covariates->begin, other_count = 0;
    bases->quality = max_int(max_int(qualities[length / 4], qualities[length / 2]), qualities[length - length / 4 - 1]);
    bases->word_count = 0;
    __m256i quality = _mm256_set1_epi8((char)bases->quality);
    for (int at = 0; at < length; at += WORD_BASES) {
        int word = bases->word_count++;
        uint64_t first = top_bits(_mm256_cmpeq_epi8(load_vector(qualities + at), quality));
        uint64_t second = top_bits(_mm256_cmpeq_epi8(load_vector(qualities + at + AVX2_BYTES), quality));
        uint64_t usual = (first | second << AVX2_BYTES) & ~plane_with_avx2(contexts + at, NO_CONTEXT_PLANE);
        uint64_t inside = low_bits(min_int(length - at, WORD_BASES));
        bases->usual[word] = usual & inside;
        bases->others[word] = ~usual & inside;
        other_count += __builtin_popcountll(~usual & inside);
    }
    return 2 * other_count <= length;
}

AVX2_CODE static inline void count_contexts(const uint8_t *contexts, uint64_t counted, uint64_t counts[CONTEXTS]) {
    uint64_t own_low = plane_with_avx2(contexts, 0), own_high = plane_with_avx2(contexts, 1);
    uint64_t earlier_low = plane_with_avx2(contexts, 2), earlier_high = plane_with_avx2(contexts, 3);
#pragma GCC unroll 16
    for (int context = 0; context < CONTEXTS; context++) {
        uint64_t own = (context & 1 ? own_low : ~own_low) & (context & 2 ? own_high : ~own_high);
        uint64_t earlier = (context & 4 ? earlier_low : ~earlier_low) & (context & 8 ? earlier_high : ~earlier_high);
        counts[context] += (uint64_t)__builtin_popcountll(own & (earlier & counted));
    }
}

AVX2_CODE bool count_by_usual_quality(const Covariates *covariates, ErrorCounts *counts) {
    UsualBases bases;
    if (!find_usual_bases(covariates, &bases))
        return false;
    const uint8_t *qualities = covariates->qualities + covariates->begin;
    const uint8_t *contexts = covariates->contexts + covariates->begin;
    int mate = covariates->mate, last_cycle = covariates->end - covariates->begin - 1;
    counts->by_cycle[cycle_row(counts, EVEN_READS, mate, bases.quality) + last_cycle]++;
    uint64_t *of_first_base = counts->by_cycle + cycle_row(counts, OBSERVATIONS, mate, 0) + covariates->first_cycle;
    ptrdiff_t cycles = counts->cycles, step = covariates->cycle_step;
    for (ptrdiff_t word = 0; word < bases.word_count; word++) {
        count_contexts(contexts + word * WORD_BASES, bases.usual[word],
                       counts->by_context[OBSERVATIONS][bases.quality]);
        for (uint64_t others = bases.others[word]; others; others &= others - 1) {
            ptrdiff_t at = word * WORD_BASES + lowest_bit(others);
            ptrdiff_t quality = qualities[at];
            of_first_base[bases.quality * cycles + at * step]--;
            of_first_base[quality * cycles + at * step]++;
            counts->by_context[OBSERVATIONS][quality][contexts[at]]++;
        }
    }
    return true;
}

/* The bytes from `last` backwards. */
AVX2_CODE static inline __m256i load_reversed(const int8_t *last) {
    return reverse_bytes(load_vector(last + 1 - AVX2_BYTES));
}

AVX2_CODE bool look_up_by_usual_quality(const Covariates *covariates, const QualityModel *model, uint8_t *sums) {
    UsualBases bases;
    if (!find_usual_bases(covariates, &bases))
        return false;
    const uint8_t *qualities = covariates->qualities, *contexts = covariates->contexts;
    const QualityRow *rows = model->rows[covariates->mate], *usual = &rows[bases.quality];
    ptrdiff_t first = CYCLE_MARGIN + covariates->first_cycle, step = covariates->cycle_step;
    for (ptrdiff_t at = 0; at < covariates->end; at += AVX2_BYTES) {
        const int8_t *entry = &usual->by_cycle[first + at * step];
        __m256i of_context = look_up_nibbles((const char *)usual->by_context, load_vector(contexts + at));
        store_vector(sums + at, _mm256_add_epi8(of_context, step > 0 ? load_vector(entry) : load_reversed(entry)));
    }
    for (ptrdiff_t word = 0; word < bases.word_count; word++)
        for (uint64_t others = bases.others[word]; others; others &= others - 1) {
            ptrdiff_t at = word * WORD_BASES + lowest_bit(others);
            sums[at] = sum_of_entries(&rows[qualities[at]], first + at * step, contexts[at]);
        }
    return true;
}
#endif
