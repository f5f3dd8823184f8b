/* Codes bytes as the patches that turn a guess into them.
 *
 * Bytes go in groups of eight, and groups in chunks of 64. A chunk opens with a bit for each group, set if it differs
 * from the guess. Each such group follows: a byte with a bit for each of its bytes that differs, and then those bytes.
 *
 * The plain routines and the AVX2 ones give the same code. They are here for pack.c to inline. Each may read PACK_SLACK
 * bytes past any of its arrays, and scribble as far past its output. */
#pragma once
#include <string.h>

#include "pack.h"
#include "support/avx2.h"

enum { GROUP_BYTES = 8, CHUNK_BYTES = 64 * GROUP_BYTES };

typedef struct {
    /* Bit i is set if byte i of PACK_SLACK bytes differs. */
    uint32_t (*compare)(const char *bytes, const char *guess);
    /* Copies a group's bytes that have a bit in `flags` together, and back again. */
    void (*gather)(char *out, const char *group, uint8_t flags);
    void (*scatter)(const char *in, char *group, uint8_t flags);
} GroupCodes;

#define FOR_ANY_CODES static inline __attribute__((always_inline))

static inline size_t chunk_opening_size(size_t count) {
    return (count + 8 * GROUP_BYTES - 1) / (8 * GROUP_BYTES);
}

/* Bit i is set if byte i of the word isn't 0. */
static inline uint64_t nonzero_bytes(uint32_t word) {
    uint32_t tops = (((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) & 0x80808080;
    return tops * 0x00204081 >> 28;
}

FOR_ANY_CODES char *put_chunk(GroupCodes codes, char *start, const char *bytes, const char *guess, size_t count) {
    uint32_t flags[CHUNK_BYTES / PACK_SLACK];
    uint64_t groups = 0;
    for (size_t at = 0; at < count; at += PACK_SLACK) {
        uint32_t some = codes.compare(bytes + at, guess + at);
        if (count - at < PACK_SLACK)
            some &= (UINT32_C(1) << (count - at)) - 1;
        flags[at / PACK_SLACK] = some;
        groups |= nonzero_bytes(some) << at / GROUP_BYTES;
    }
    memcpy(start, &groups, sizeof groups);
    char *out = start + chunk_opening_size(count);
    for (; groups; groups &= groups - 1) {
        size_t group = (size_t)__builtin_ctzll(groups);
        uint8_t own = ((const uint8_t *)flags)[group];
        *out = (char)own;
        codes.gather(out + 1, bytes + group * GROUP_BYTES, own);
        out += 1 + __builtin_popcount(own);
    }
    return out;
}

/* Patches the groups that the first `wanted` of the chunk's bytes lie in. Returns the end of their code. */
FOR_ANY_CODES const char *take_chunk(GroupCodes codes, const char *in, char *guess, size_t count, size_t wanted) {
    uint64_t groups;
    memcpy(&groups, in, sizeof groups);
    in += chunk_opening_size(count);
    for (groups &= low_bits((int)((wanted + GROUP_BYTES - 1) / GROUP_BYTES)); groups; groups &= groups - 1) {
        uint8_t flags = (uint8_t)*in;
        codes.scatter(in + 1, guess + (size_t)__builtin_ctzll(groups) * GROUP_BYTES, flags);
        in += 1 + __builtin_popcount(flags);
    }
    return in;
}

static inline size_t chunk_size(size_t left) {
    return left < CHUNK_BYTES ? left : CHUNK_BYTES;
}

/* Both return the end of the code. */
FOR_ANY_CODES char *put_patches(GroupCodes codes, char *out, const char *bytes, const char *guess, size_t count) {
    for (size_t at = 0; at < count; at += CHUNK_BYTES)
        out = put_chunk(codes, out, bytes + at, guess + at, chunk_size(count - at));
    return out;
}

FOR_ANY_CODES const char *take_patches(GroupCodes codes, const char *in, char *guess, size_t count) {
    for (size_t at = 0; at < count; at += CHUNK_BYTES)
        in = take_chunk(codes, in, guess + at, chunk_size(count - at), chunk_size(count - at));
    return in;
}

static inline uint32_t compare_plainly(const char *bytes, const char *guess) {
    uint32_t flags = 0;
    for (int at = 0; at < PACK_SLACK; at += (int)sizeof flags) {
        uint32_t own, guessed;
        memcpy(&own, bytes + at, sizeof own);
        memcpy(&guessed, guess + at, sizeof guessed);
        flags |= (uint32_t)nonzero_bytes(own ^ guessed) << at;
    }
    return flags;
}

static inline void gather_plainly(char *out, const char *group, uint8_t flags) {
    for (unsigned left = flags; left; left &= left - 1)
        *out++ = group[__builtin_ctz(left)];
}

static inline void scatter_plainly(const char *in, char *group, uint8_t flags) {
    for (unsigned left = flags; left; left &= left - 1)
        group[__builtin_ctz(left)] = *in++;
}

#ifdef __x86_64__
_Static_assert((int)AVX2_BYTES == (int)PACK_SLACK, "a vector overhangs");

/* The shuffles, for each byte of flags. */
static uint8_t gatherings[256][GROUP_BYTES], scatterings[256][GROUP_BYTES];

__attribute__((constructor)) static void make_shuffles(void) {
    memset(scatterings, 0x80, sizeof scatterings);
    for (int flags = 0; flags < 256; flags++)
        for (uint8_t place = 0, taken = 0; place < (uint8_t)GROUP_BYTES; place++)
            if (flags >> place & 1) {
                gatherings[flags][taken] = place;
                scatterings[flags][place] = taken++;
            }
}

AVX2_CODE static inline __m128i load_group(const void *bytes) {
    return _mm_loadl_epi64((const __m128i *)bytes);
}

AVX2_CODE static inline uint32_t compare_with_avx2(const char *bytes, const char *guess) {
    return ~top_bits(_mm256_cmpeq_epi8(load_vector(bytes), load_vector(guess)));
}

AVX2_CODE static inline void gather_with_avx2(char *out, const char *group, uint8_t flags) {
    _mm_storel_epi64((__m128i *)out, _mm_shuffle_epi8(load_group(group), load_group(gatherings[flags])));
}

AVX2_CODE static inline void scatter_with_avx2(const char *in, char *group, uint8_t flags) {
    __m128i shuffle = load_group(scatterings[flags]);
    _mm_storel_epi64((__m128i *)group,
                     _mm_blendv_epi8(_mm_shuffle_epi8(load_group(in), shuffle), load_group(group), shuffle));
}
#endif
