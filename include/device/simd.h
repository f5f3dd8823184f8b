/* The files of this folder are compiled once for each instruction set, which VECTOR_SET names. */
#pragma once
#include "device/cpu_device.h"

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
#define VECTOR_NAME "AVX-512"
enum { LANES = 32 };
#elif defined(__AVX2__)
#define VECTOR_NAME "AVX2"
enum { LANES = 16 };
#else
#define VECTOR_NAME "portable"
enum { LANES = 8 };
#endif

typedef int16_t Scores __attribute__((vector_size(2 * LANES)));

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

void FOR_THIS_SET(fill_grid)(const Work *work);
