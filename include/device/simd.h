/* For the files of a concern's simd folder, which are compiled once for each instruction set that VECTOR_SET names. */
#pragma once
#include "device/device.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

#ifndef VECTOR_SET
#define VECTOR_SET portable
#endif
#define JOIN_NAMES(name, set) name##_##set
#define NAME_FOR(name, set) JOIN_NAMES(name, set)
#define FOR_THIS_SET(name) NAME_FOR(name, VECTOR_SET)

#if defined(__AVX512BW__)
enum { SIMD_LANES = 32 };
#elif defined(__AVX2__)
enum { SIMD_LANES = 16 };
#else
enum { SIMD_LANES = 8 };
#endif

typedef int16_t Scores __attribute__((vector_size(2 * SIMD_LANES)));

static inline Scores larger(Scores a, Scores b) {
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

static inline Scores in_all_lanes(int value) {
    return (Scores){0} + (int16_t)value;
}

/* Defines NAME_loop, a Kernel's loop. `call` may use `arguments` and `item`, and writes only what those point to. */
#define DEFINE_LOOP(name, Arguments, arguments, call)                                                                  \
    static void name##_loop(const void *given, uint32_t first, uint32_t end, void *stream) {                           \
        (void)stream;                                                                                                  \
        Arguments *arguments = (Arguments *)given;                                                                     \
        for (uint32_t item = first; item < end; item++)                                                                \
            call;                                                                                                      \
    }
