/* Codes bytes as the patches that turn a guess into them.
 *
 * Bytes go in groups of eight, and groups in chunks of 64. A chunk opens with a bit for each group, set if it differs
 * from the guess. Each such group follows: a byte with a bit for each of its bytes that differs, and then those bytes.
 *
 * The plain routines and the AVX2 ones give the same code. */
#pragma once
#include "sort/packed_head.h"

enum { GROUP_BYTES = 8, CHUNK_BYTES = 64 * GROUP_BYTES };

#ifdef __x86_64__
/* The shuffles for each byte of flags, which patches.c makes. */
extern uint8_t group_gatherings[256][GROUP_BYTES], group_scatterings[256][GROUP_BYTES];
#endif

#ifdef WITH_AVX2
static_assert((int)AVX2_BYTES == (int)PACK_SLACK, "a vector overhangs");

static inline __m128i load_group(const void *bytes) {
    return _mm_loadl_epi64((const __m128i *)bytes);
}

static inline uint32_t differing_bytes(const char *bytes, const char *guess) {
    return ~top_bits(_mm256_cmpeq_epi8(load_vector(bytes), load_vector(guess)));
}

static inline void gather_group(char *out, const char *group, uint8_t flags) {
    _mm_storel_epi64((__m128i *)out, _mm_shuffle_epi8(load_group(group), load_group(group_gatherings[flags])));
}

static inline void scatter_group(const char *in, char *group, uint8_t flags) {
    __m128i shuffle = load_group(group_scatterings[flags]);
    _mm_storel_epi64((__m128i *)group,
                     _mm_blendv_epi8(_mm_shuffle_epi8(load_group(in), shuffle), load_group(group), shuffle));
}
#endif

/* Bit i is set if byte i of the word isn't 0. */
HOST_DEVICE uint64_t nonzero_bytes(uint32_t word) {
    uint32_t tops = (((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) & 0x80808080;
    return tops * 0x00204081 >> 28;
}

#ifndef WITH_AVX2
/* Bit i is set if byte i of PACK_SLACK bytes differs. */
HOST_DEVICE uint32_t differing_bytes(const char *bytes, const char *guess) {
    uint32_t flags = 0;
    for (int at = 0; at < PACK_SLACK; at += GROUP_BYTES) {
        uint64_t differs = load_eight_bytes(bytes + at) ^ load_eight_bytes(guess + at);
        flags |= (uint32_t)(nonzero_bytes((uint32_t)differs) | nonzero_bytes((uint32_t)(differs >> 32)) << 4) << at;
    }
    return flags;
}

/* These two copy a group's bytes that have a bit in `flags` together, and back again. */
HOST_DEVICE void gather_group(char *out, const char *group, uint8_t flags) {
    for (unsigned left = flags; left; left &= left - 1)
        *out++ = group[lowest_bit(left)];
}

HOST_DEVICE void scatter_group(const char *in, char *group, uint8_t flags) {
    for (unsigned left = flags; left; left &= left - 1)
        group[lowest_bit(left)] = *in++;
}
#endif

HOST_DEVICE size_t chunk_size(size_t left) {
    return left < CHUNK_BYTES ? left : (size_t)CHUNK_BYTES;
}

HOST_DEVICE size_t chunk_opening_size(size_t count) {
    return (count + 8 * GROUP_BYTES - 1) / (8 * GROUP_BYTES);
}

HOST_DEVICE char *put_chunk(char *start, const char *bytes, const char *guess, size_t count) {
    uint32_t flags[CHUNK_BYTES / PACK_SLACK];
    uint64_t groups = 0;
    for (size_t at = 0; at < count; at += PACK_SLACK) {
        uint32_t some = differing_bytes(bytes + at, guess + at);
        if (count - at < PACK_SLACK)
            some &= (UINT32_C(1) << (count - at)) - 1;
        flags[at / PACK_SLACK] = some;
        groups |= nonzero_bytes(some) << at / GROUP_BYTES;
    }
    memcpy(start, &groups, sizeof groups);
    char *out = start + chunk_opening_size(count);
    for (; groups; groups &= groups - 1) {
        size_t group = (size_t)lowest_bit(groups);
        uint8_t own = ((const uint8_t *)flags)[group];
        *out = (char)own;
        gather_group(out + 1, bytes + group * GROUP_BYTES, own);
        out += 1 + popcount64(own);
    }
    return out;
}

/* Patches the groups that the first `wanted` of the chunk's bytes lie in. Returns the end of their code. */
HOST_DEVICE const char *take_chunk(const char *in, char *guess, size_t count, size_t wanted) {
    uint64_t groups = load_eight_bytes(in);
    in += chunk_opening_size(count);
    for (groups &= low_bits((int)((wanted + GROUP_BYTES - 1) / GROUP_BYTES)); groups; groups &= groups - 1) {
        uint8_t flags = (uint8_t)*in;
        scatter_group(in + 1, guess + (size_t)lowest_bit(groups) * GROUP_BYTES, flags);
        in += 1 + popcount64(flags);
    }
    return in;
}

/* Both return the end of the code. */
HOST_DEVICE char *put_patches(char *out, const char *bytes, const char *guess, size_t count) {
    for (size_t at = 0; at < count; at += CHUNK_BYTES)
        out = put_chunk(out, bytes + at, guess + at, chunk_size(count - at));
    return out;
}

HOST_DEVICE const char *take_patches(const char *in, char *guess, size_t count) {
    for (size_t at = 0; at < count; at += CHUNK_BYTES)
        in = take_chunk(in, guess + at, chunk_size(count - at), chunk_size(count - at));
    return in;
}
