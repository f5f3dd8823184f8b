/* The two codes of a packed record, for each instruction set; all give the same bytes. They are here for pack.c to
 * inline. Each routine may read and scribble PACK_SLACK bytes past any of its arrays. */
#pragma once
#include <string.h>

#include "pack.h"
#include "support/avx2.h"

typedef struct {
    /* For each PACK_SLACK bytes, writes a bit a byte, set where it differs from the expected one, and then those bytes.
     * Unless `advances`, `expected` is PACK_SLACK copies of one byte. Returns the end of the output. */
    char *(*put_changes)(char *out, const char *bytes, size_t count, const char *expected, bool advances);

    /* Returns the end of the input. */
    const char *(*take_changes)(const char *in, char *bytes, size_t count, const char *expected, bool advances);

    /* Packs twice `half` bytes of BAM's SEQ at two bits a base. False for a letter besides A, C, G and T. */
    bool (*put_bases)(char *out, const char *bases, size_t half);
    void (*take_bases)(const char *in, char *bases, size_t half);
} Codes;

enum { NOT_A_BASE = -128 };

/* By BAM's code for a letter. */
static const char TWO_BITS[16] = {NOT_A_BASE, 0,          1,          NOT_A_BASE, 2,          NOT_A_BASE,
                                  NOT_A_BASE, NOT_A_BASE, 3,          NOT_A_BASE, NOT_A_BASE, NOT_A_BASE,
                                  NOT_A_BASE, NOT_A_BASE, NOT_A_BASE, NOT_A_BASE};

/* A byte of SEQ, by its two bases' bits. */
static const uint8_t TWO_CODES[16] = {0x11, 0x12, 0x14, 0x18, 0x21, 0x22, 0x24, 0x28,
                                      0x41, 0x42, 0x44, 0x48, 0x81, 0x82, 0x84, 0x88};

/* Of the group that starts with `left` bytes to go. */
static inline size_t flag_bytes(size_t left) {
    return left < PACK_SLACK ? (left + 7) / 8 : PACK_SLACK / 8;
}

static char *put_changes_plainly(char *out, const char *bytes, size_t count, const char *expected, bool advances) {
    for (size_t at = 0; at < count; at += PACK_SLACK) {
        char *start = out;
        uint32_t flags = 0;
        out += flag_bytes(count - at);
        for (size_t i = at; i < count && i < at + PACK_SLACK; i++) {
            bool differs = bytes[i] != expected[advances ? i : 0];
            flags |= (uint32_t)differs << (i - at);
            *out = bytes[i];
            out += differs;
        }
        memcpy(start, &flags, flag_bytes(count - at));
    }
    return out;
}

static const char *take_changes_plainly(const char *in, char *bytes, size_t count, const char *expected,
                                        bool advances) {
    uint32_t flags = 0;
    for (size_t i = 0; i < count; i++, flags >>= 1) {
        if (i % PACK_SLACK == 0) {
            memcpy(&flags, in, sizeof flags);
            in += flag_bytes(count - i);
        }
        bytes[i] = *(flags & 1 ? in++ : &expected[advances ? i : 0]);
    }
    return in;
}

/* Byte i of the output has byte i of the input's first half, and above it byte i of the second. */
static bool put_bases_plainly(char *out, const char *bases, size_t half) {
    unsigned all = 0;
    for (size_t i = 0; i < half; i++) {
        unsigned codes = (unsigned)(uint8_t)bases[half + i] << 8 | (uint8_t)bases[i], packed = 0;
        for (int base = 0; base < 4; base++) {
            unsigned bits = (uint8_t)TWO_BITS[codes >> 4 * base & 15];
            all |= bits;
            packed |= bits << 2 * base;
        }
        out[i] = (char)packed;
    }
    return all < 4;
}

static void take_bases_plainly(const char *in, char *bases, size_t half) {
    for (size_t i = 0; i < half; i++) {
        bases[i] = (char)TWO_CODES[in[i] & 15];
        bases[half + i] = (char)TWO_CODES[(uint8_t)in[i] >> 4];
    }
}

static const Codes PLAIN_CODES = {put_changes_plainly, take_changes_plainly, put_bases_plainly, take_bases_plainly};

#ifdef __x86_64__
_Static_assert((int)AVX2_BYTES == (int)PACK_SLACK, "a vector overhangs");

/* For each byte of flags, the shuffles that gather the flagged ones of eight bytes, and that put them back. */
static uint8_t gatherings[256][8], scatterings[256][8];

__attribute__((constructor)) static void make_shuffles(void) {
    memset(scatterings, 0x80, sizeof scatterings);
    for (int flags = 0; flags < 256; flags++)
        for (uint8_t place = 0, taken = 0; place < 8; place++)
            if (flags >> place & 1) {
                gatherings[flags][taken] = place;
                scatterings[flags][place] = taken++;
            }
}

AVX2_CODE static inline __m128i load_eight(const void *bytes) {
    return _mm_loadl_epi64((const __m128i *)bytes);
}

AVX2_CODE static inline uint32_t first_flags(uint32_t flags, size_t count) {
    return _bzhi_u32(flags, (unsigned)(count < AVX2_BYTES ? count : AVX2_BYTES));
}

AVX2_CODE static inline char *put_changes_with_avx2(char *out, const char *bytes, size_t count, const char *expected,
                                                    bool advances) {
    for (size_t at = 0; at < count; at += AVX2_BYTES, expected += advances ? AVX2_BYTES : 0) {
        uint32_t flags =
            first_flags(~top_bits(_mm256_cmpeq_epi8(load_vector(bytes + at), load_vector(expected))), count - at);
        memcpy(out, &flags, sizeof flags);
        out += flag_bytes(count - at);
#pragma GCC unroll 4
        for (size_t eighth = 0; eighth < AVX2_BYTES; eighth += 8) {
            uint8_t some = (uint8_t)(flags >> eighth);
            _mm_storel_epi64((__m128i *)out,
                             _mm_shuffle_epi8(load_eight(bytes + at + eighth), load_eight(gatherings[some])));
            out += __builtin_popcount(some);
        }
    }
    return out;
}

AVX2_CODE static inline const char *take_changes_with_avx2(const char *in, char *bytes, size_t count,
                                                           const char *expected, bool advances) {
    for (size_t at = 0; at < count; at += AVX2_BYTES, expected += advances ? AVX2_BYTES : 0) {
        uint32_t flags;
        memcpy(&flags, in, sizeof flags);
        in += flag_bytes(count - at);
        flags = first_flags(flags, count - at);
#pragma GCC unroll 4
        for (size_t eighth = 0; eighth < AVX2_BYTES; eighth += 8) {
            uint8_t some = (uint8_t)(flags >> eighth);
            __m128i shuffle = load_eight(scatterings[some]);
            _mm_storel_epi64(
                (__m128i *)(bytes + at + eighth),
                _mm_blendv_epi8(_mm_shuffle_epi8(load_eight(in), shuffle), load_eight(expected + eighth), shuffle));
            in += __builtin_popcount(some);
        }
    }
    return in;
}

/* Four bits for each byte, and flags in `*others`. */
AVX2_CODE static inline __m256i to_two_bits(const char *bases, __m256i *others) {
    __m256i codes = load_vector(bases), nibbles = _mm256_set1_epi8(15);
    __m256i low = look_up_nibbles(TWO_BITS, codes & nibbles),
            high = look_up_nibbles(TWO_BITS, _mm256_srli_epi16(codes, 4) & nibbles);
    *others |= low | high;
    return (low | _mm256_slli_epi16(high & nibbles, 2)) & nibbles;
}

AVX2_CODE static inline bool put_bases_with_avx2(char *out, const char *bases, size_t half) {
    uint32_t flags = 0;
    for (size_t at = 0; at < half; at += AVX2_BYTES) {
        __m256i others = _mm256_setzero_si256();
        __m256i first = to_two_bits(bases + at, &others), second = to_two_bits(bases + half + at, &others);
        store_vector(out + at, first | _mm256_slli_epi16(second, 4));
        flags |= first_flags(top_bits(others), half - at);
    }
    return flags == 0;
}

AVX2_CODE static inline void take_bases_with_avx2(const char *in, char *bases, size_t half) {
    const __m256i nibbles = _mm256_set1_epi8(15);
    const char *codes = (const char *)TWO_CODES;
    for (size_t at = 0; at < half; at += AVX2_BYTES)
        store_vector(bases + at, look_up_nibbles(codes, load_vector(in + at) & nibbles));
    for (size_t at = 0; at < half; at += AVX2_BYTES)
        store_vector(bases + half + at, look_up_nibbles(codes, _mm256_srli_epi16(load_vector(in + at), 4) & nibbles));
}

static const Codes AVX2_CODES = {put_changes_with_avx2, take_changes_with_avx2, put_bases_with_avx2,
                                 take_bases_with_avx2};

/* AVX-512's second set of byte instructions gathers and scatters a whole vector at once. */
#define VBMI2_CODE __attribute__((target("avx2,bmi,bmi2,popcnt,avx512bw,avx512vl,avx512vbmi2")))

VBMI2_CODE static inline char *put_changes_with_vbmi2(char *out, const char *bytes, size_t count, const char *expected,
                                                      bool advances) {
    for (size_t at = 0; at < count; at += AVX2_BYTES, expected += advances ? AVX2_BYTES : 0) {
        __m256i some = load_vector(bytes + at);
        uint32_t flags = first_flags(_mm256_cmpneq_epi8_mask(some, load_vector(expected)), count - at);
        memcpy(out, &flags, sizeof flags);
        out += flag_bytes(count - at);
        store_vector(out, _mm256_mask_compress_epi8(some, flags, some));
        out += __builtin_popcount(flags);
    }
    return out;
}

VBMI2_CODE static inline const char *take_changes_with_vbmi2(const char *in, char *bytes, size_t count,
                                                             const char *expected, bool advances) {
    for (size_t at = 0; at < count; at += AVX2_BYTES, expected += advances ? AVX2_BYTES : 0) {
        uint32_t flags;
        memcpy(&flags, in, sizeof flags);
        in += flag_bytes(count - at);
        flags = first_flags(flags, count - at);
        store_vector(bytes + at, _mm256_mask_expand_epi8(load_vector(expected), flags, load_vector(in)));
        in += __builtin_popcount(flags);
    }
    return in;
}

static const Codes VBMI2_CODES = {put_changes_with_vbmi2, take_changes_with_vbmi2, put_bases_with_avx2,
                                  take_bases_with_avx2};
#endif
