/* The two guesses at BAM's SEQ: the reference, and the bases at two bits each. Patches mend what either gets wrong.
 *
 * The plain routines and the AVX2 ones give the same bytes. They are here for pack.c to inline. Each may read
 * PACK_SLACK bytes past any of its arrays, and scribble as far past its output. */
#pragma once
#include <string.h>

#include "pack.h"
#include "support/avx2.h"

typedef struct {
    /* Writes 64 bases, as 32 bytes. */
    void (*spell)(BaseWord bases, char *out);
    /* Twice `half` bytes as `half`: byte i has byte i of the first half, and above it byte i of the second. */
    void (*put_two_bits)(char *out, const char *bases, size_t half);
    void (*take_two_bits)(const char *in, char *bases, size_t half);
} BaseCodes;

/* By BAM's code for a letter. Any other letter becomes A. */
static const char TWO_BITS[16] = {[2] = BASE_C, [4] = BASE_G, [8] = BASE_T};

/* A byte of SEQ, by its two bases' bits. */
static const uint8_t TWO_CODES[16] = {0x11, 0x12, 0x14, 0x18, 0x21, 0x22, 0x24, 0x28,
                                      0x41, 0x42, 0x44, 0x48, 0x81, 0x82, 0x84, 0x88};

/* The same, by their low bits and above those their high ones, as the reference has them. */
static const uint8_t PLANE_CODES[16] = {0x11, 0x21, 0x12, 0x22, 0x41, 0x81, 0x42, 0x82,
                                        0x14, 0x24, 0x18, 0x28, 0x44, 0x84, 0x48, 0x88};

static inline void spell_plainly(BaseWord bases, char *out) {
    for (int i = 0; i < 32; i++)
        out[i] = (char)PLANE_CODES[(bases.low >> 2 * i & 3) | (bases.high >> 2 * i & 3) << 2];
}

static inline void put_two_bits_plainly(char *out, const char *bases, size_t half) {
    for (size_t i = 0; i < half; i++) {
        unsigned codes = (unsigned)(uint8_t)bases[half + i] << 8 | (uint8_t)bases[i], packed = 0;
        for (int base = 0; base < 4; base++)
            packed |= (unsigned)TWO_BITS[codes >> 4 * base & 15] << 2 * base;
        out[i] = (char)packed;
    }
}

static inline void take_two_bits_plainly(const char *in, char *bases, size_t half) {
    for (size_t i = 0; i < half; i++) {
        bases[i] = (char)TWO_CODES[in[i] & 15];
        bases[half + i] = (char)TWO_CODES[(uint8_t)in[i] >> 4];
    }
}

#ifdef __x86_64__
/* Byte i gets bits 2i and 2i + 1 of the plane, as the values `weight` and twice that. */
AVX2_CODE static inline __m256i spread_pairs(uint64_t plane, char weight) {
    const int ones = 0x01010101;
    __m256i bytes =
        _mm256_shuffle_epi8(_mm256_set1_epi64x((int64_t)plane),
                            _mm256_setr_epi32(0, ones, 2 * ones, 3 * ones, 4 * ones, 5 * ones, 6 * ones, 7 * ones));
    __m256i even = _mm256_set1_epi32(0x40100401), odd = _mm256_add_epi8(even, even);
    return (_mm256_cmpeq_epi8(bytes & even, even) & _mm256_set1_epi8(weight)) |
           (_mm256_cmpeq_epi8(bytes & odd, odd) & _mm256_set1_epi8((char)(2 * weight)));
}

AVX2_CODE static inline void spell_with_avx2(BaseWord bases, char *out) {
    store_vector(out,
                 look_up_nibbles((const char *)PLANE_CODES, spread_pairs(bases.low, 1) | spread_pairs(bases.high, 4)));
}

/* Four bits for each byte. */
AVX2_CODE static inline __m256i to_two_bits(const char *bases) {
    __m256i codes = load_vector(bases), nibbles = _mm256_set1_epi8(15);
    return look_up_nibbles(TWO_BITS, codes & nibbles) |
           _mm256_slli_epi16(look_up_nibbles(TWO_BITS, _mm256_srli_epi16(codes, 4) & nibbles), 2);
}

AVX2_CODE static inline void put_two_bits_with_avx2(char *out, const char *bases, size_t half) {
    for (size_t at = 0; at < half; at += AVX2_BYTES)
        store_vector(out + at, to_two_bits(bases + at) | _mm256_slli_epi16(to_two_bits(bases + half + at), 4));
}

AVX2_CODE static inline void take_two_bits_with_avx2(const char *in, char *bases, size_t half) {
    const __m256i nibbles = _mm256_set1_epi8(15);
    const char *codes = (const char *)TWO_CODES;
    for (size_t at = 0; at < half; at += AVX2_BYTES)
        store_vector(bases + at, look_up_nibbles(codes, load_vector(in + at) & nibbles));
    for (size_t at = 0; at < half; at += AVX2_BYTES)
        store_vector(bases + half + at, look_up_nibbles(codes, _mm256_srli_epi16(load_vector(in + at), 4) & nibbles));
}
#endif
