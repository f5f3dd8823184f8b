/* The host's hottest loops have an AVX2 form beside the plain one. It is chosen at run time, and changes no result. */
#pragma once
#include <stdbool.h>

/* Starts as cpu_has_avx2. It may be cleared while no other thread runs. */
extern bool use_avx2;

#ifdef __x86_64__
#include <immintrin.h>

/* Each with the instructions that go with it in x86-64-v3 and v4, for which the simd folders are compiled. */
bool cpu_has_avx2(void);
bool cpu_has_avx512(void);

#define AVX2_CODE __attribute__((target("avx2,bmi,bmi2,popcnt")))

/* Only the chosen expression is evaluated, and the first needn't compile for other CPUs. */
#define AVX2_OR(fast, plain) (__builtin_expect(use_avx2, 1) ? (fast) : (plain))

enum { AVX2_BYTES = sizeof(__m256i) };

AVX2_CODE static inline __m256i load_vector(const void *bytes) {
    return _mm256_loadu_si256((const __m256i *)bytes);
}

AVX2_CODE static inline void store_vector(void *bytes, __m256i vector) {
    _mm256_storeu_si256((__m256i *)bytes, vector);
}

/* Bit i is the highest bit of byte i. */
AVX2_CODE static inline unsigned top_bits(__m256i bytes) {
    return (unsigned)_mm256_movemask_epi8(bytes);
}

/* The table's entry for each byte's low four bits, or 0 for a byte above 127. */
AVX2_CODE static inline __m256i look_up_nibbles(const char table[16], __m256i bytes) {
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table)), bytes);
}

AVX2_CODE static inline __m256i reverse_bytes(__m256i bytes) {
    __m256i backwards =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0));
    return _mm256_permute4x64_epi64(_mm256_shuffle_epi8(bytes, backwards), 0x4e);
}
#else
#define AVX2_OR(fast, plain) (plain)
#endif
