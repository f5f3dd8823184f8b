/* The two guesses at BAM's SEQ: the reference, and the bases at two bits each. Patches mend what either gets wrong.
 *
 * The plain routines and the AVX2 ones give the same bytes. */
#pragma once
#include "index/reference.h"
#include "sort/packed_head.h"

#ifndef WITH_AVX2
/* A byte of SEQ. */
HOST_DEVICE char codes_of_bases(uint64_t first, uint64_t second) {
    return (char)(16 << first | 1 << second);
}

/* Writes the first `size` bytes of SEQ, up to 32, for these 64 bases. */
HOST_DEVICE void spell_codes(BaseWord bases, char *out, size_t size) {
    for (size_t i = 0; i < size; i++, bases.low >>= 2, bases.high >>= 2)
        out[i] = codes_of_bases((bases.low & 1) | (bases.high << 1 & 2), (bases.low >> 1 & 1) | (bases.high & 2));
}

/* Twice `half` bytes as `half`: byte i has byte i of the first half, and above it byte i of the second. Any letter but
 * C, G and T becomes A. */
HOST_DEVICE void put_two_bits(char *out, const char *bases, size_t half) {
    const unsigned by_code = BASE_C << 2 * 2 | BASE_G << 2 * 4 | BASE_T << 2 * 8;
    for (size_t i = 0; i < half; i++) {
        unsigned codes = (unsigned)(uint8_t)bases[half + i] << 8 | (uint8_t)bases[i], packed = 0;
        for (int base = 0; base < 4; base++)
            packed |= (by_code >> 2 * (codes >> 4 * base & 15) & 3) << 2 * base;
        out[i] = (char)packed;
    }
}

HOST_DEVICE void take_two_bits(const char *in, char *bases, size_t half) {
    for (size_t i = 0; i < half; i++) {
        unsigned packed = (uint8_t)in[i];
        bases[i] = codes_of_bases(packed >> 2 & 3, packed & 3);
        bases[half + i] = codes_of_bases(packed >> 6, packed >> 4 & 3);
    }
}
#else
/* Byte i gets bits 2i and 2i + 1 of the plane, as the values `weight` and twice that. */
static inline __m256i spread_pairs(uint64_t plane, char weight) {
    const int ones = 0x01010101;
    __m256i bytes =
        _mm256_shuffle_epi8(_mm256_set1_epi64x((int64_t)plane),
                            _mm256_setr_epi32(0, ones, 2 * ones, 3 * ones, 4 * ones, 5 * ones, 6 * ones, 7 * ones));
    __m256i even = _mm256_set1_epi32(0x40100401), odd = _mm256_add_epi8(even, even);
    return (_mm256_cmpeq_epi8(bytes & even, even) & _mm256_set1_epi8(weight)) |
           (_mm256_cmpeq_epi8(bytes & odd, odd) & _mm256_set1_epi8((char)(2 * weight)));
}

static inline void spell_codes(BaseWord bases, char *out, size_t size) {
    /* A byte of SEQ, by its two bases' low bits and above those their high ones. */
    static const uint8_t CODES[16] = {0x11, 0x21, 0x12, 0x22, 0x41, 0x81, 0x42, 0x82,
                                      0x14, 0x24, 0x18, 0x28, 0x44, 0x84, 0x48, 0x88};
    (void)size;
    store_vector(out, look_up_nibbles((const char *)CODES, spread_pairs(bases.low, 1) | spread_pairs(bases.high, 4)));
}

/* Four bits for each byte. */
static inline __m256i to_two_bits(const char *bases) {
    static const char BY_CODE[16] = {[2] = BASE_C, [4] = BASE_G, [8] = BASE_T};
    __m256i codes = load_vector(bases), nibbles = _mm256_set1_epi8(15);
    return look_up_nibbles(BY_CODE, codes & nibbles) |
           _mm256_slli_epi16(look_up_nibbles(BY_CODE, _mm256_srli_epi16(codes, 4) & nibbles), 2);
}

static inline void put_two_bits(char *out, const char *bases, size_t half) {
    for (size_t at = 0; at < half; at += AVX2_BYTES)
        store_vector(out + at, to_two_bits(bases + at) | _mm256_slli_epi16(to_two_bits(bases + half + at), 4));
}

static inline void take_two_bits(const char *in, char *bases, size_t half) {
    static const uint8_t CODES[16] = {0x11, 0x12, 0x14, 0x18, 0x21, 0x22, 0x24, 0x28,
                                      0x41, 0x42, 0x44, 0x48, 0x81, 0x82, 0x84, 0x88};
    const __m256i nibbles = _mm256_set1_epi8(15);
    const char *codes = (const char *)CODES;
    for (size_t at = 0; at < half; at += AVX2_BYTES)
        store_vector(bases + at, look_up_nibbles(codes, load_vector(in + at) & nibbles));
    for (size_t at = 0; at < half; at += AVX2_BYTES)
        store_vector(bases + half + at, look_up_nibbles(codes, _mm256_srli_epi16(load_vector(in + at), 4) & nibbles));
}
#endif
