/* Several 16-bit scores that are worked on at once: a vector on the CPU, and two in a word on a GPU. The bitwise
 * operators apply as they are. On the CPU, only the files of a simd folder may include this.
 *
 * What `add`, `larger` and `sum_or_larger` work on has a form that suits the device. A running score comes from
 * as_running, and goes back through as_plain. What is added to it comes from as_addend, unless it can't be negative.
 * Both are the scores as they are, except on a card without DPX. */
#pragma once
#include "device/biased_scores.h"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
#define BIASED_SCORES
#endif

#ifdef __CUDACC__
#define SIMD_CODE static inline __device__

enum { SIMD_LANES = 2 };
typedef uint32_t Scores;

SIMD_CODE Scores in_all_lanes(int value) {
    return ((uint32_t)value & 0xffff) * 0x10001;
}

SIMD_CODE void set_lane(Scores *scores, int lane, int value) {
    *scores = (*scores & ~(0xffffU << 16 * lane)) | ((uint32_t)value & 0xffff) << 16 * lane;
}

#ifdef BIASED_SCORES
SIMD_CODE Scores add(Scores a, Scores b) {
    return a + b;
}

SIMD_CODE Scores larger(Scores a, Scores b) {
    return larger_biased(a, b);
}

SIMD_CODE Scores sum_or_larger(Scores a, Scores b, Scores other) {
    return larger_biased(a + b, other);
}
#else
SIMD_CODE Scores add(Scores a, Scores b) {
    return __vadd2(a, b);
}

SIMD_CODE Scores larger(Scores a, Scores b) {
    return __vmaxs2(a, b);
}

SIMD_CODE Scores sum_or_larger(Scores a, Scores b, Scores other) {
    return __viaddmax_s16x2(a, b, other);
}
#endif

SIMD_CODE Scores is_greater(Scores a, Scores b) {
    return __vcmpgts2(a, b);
}

SIMD_CODE Scores if_bit(Scores bits, int bit, int value) {
    return (bits >> bit & 0x10001) * ((uint32_t)value & 0xffff);
}

SIMD_CODE Scores shift_in(Scores bits, Scores next, int bit) {
    return (bits >> 1 & 0x7fff7fff) | (next >> bit & 0x10001) << 15;
}
#else
#ifdef __SSE2__
#include <immintrin.h>
#endif

#define SIMD_CODE static inline

#if defined(__AVX512BW__)
enum { SIMD_LANES = 32 };
#elif defined(__AVX2__)
enum { SIMD_LANES = 16 };
#else
enum { SIMD_LANES = 8 };
#endif

typedef int16_t Scores __attribute__((vector_size(2 * SIMD_LANES)));
typedef uint16_t ScoreBits __attribute__((vector_size(2 * SIMD_LANES)));

SIMD_CODE Scores in_all_lanes(int value) {
    return (Scores){0} + (int16_t)value;
}

SIMD_CODE void set_lane(Scores *scores, int lane, int value) {
    (*scores)[lane] = (int16_t)value;
}

SIMD_CODE Scores add(Scores a, Scores b) {
    return a + b;
}

SIMD_CODE Scores larger(Scores a, Scores b) {
#if defined(__AVX512BW__)
    return (Scores)_mm512_max_epi16((__m512i)a, (__m512i)b);
#elif defined(__AVX2__)
    return (Scores)_mm256_max_epi16((__m256i)a, (__m256i)b);
#elif defined(__SSE2__)
    return (Scores)_mm_max_epi16((__m128i)a, (__m128i)b);
#else
    return (a & (a > b)) | (b & (a <= b));
#endif
}

/* The larger of a + b and `other`. */
SIMD_CODE Scores sum_or_larger(Scores a, Scores b, Scores other) {
    return larger(a + b, other);
}

/* All ones in the lanes where it holds. */
SIMD_CODE Scores is_greater(Scores a, Scores b) {
    return a > b;
}

/* `value` in the lanes that have the bit, and 0 in the others. */
SIMD_CODE Scores if_bit(Scores bits, int bit, int value) {
    return (Scores)((ScoreBits)bits << (15 - bit)) >> 15 & (int16_t)value;
}

/* Drops each lane's lowest bit, and takes one bit of `next` as its highest. */
SIMD_CODE Scores shift_in(Scores bits, Scores next, int bit) {
    return (Scores)((ScoreBits)bits >> 1 | (ScoreBits)next >> bit << 15);
}
#endif

#ifdef BIASED_SCORES
SIMD_CODE Scores as_running(Scores scores) {
    return add_bias(scores);
}

SIMD_CODE Scores as_plain(Scores scores) {
    return remove_bias(scores);
}

SIMD_CODE Scores as_addend(Scores scores) {
    return word_addend(scores);
}
#else
SIMD_CODE Scores as_running(Scores scores) {
    return scores;
}

SIMD_CODE Scores as_plain(Scores scores) {
    return scores;
}

SIMD_CODE Scores as_addend(Scores scores) {
    return scores;
}
#endif

SIMD_CODE Scores choose(Scores mask, Scores when_set, Scores otherwise) {
    return (when_set & mask) | (otherwise & ~mask);
}
