/* What lets shared headers compile both as C11 and as CUDA. */
#pragma once
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define HOST_DEVICE static inline __host__ __device__
#define ZEROED                                                                                                         \
    {                                                                                                                  \
    }
#else
#define HOST_DEVICE static inline
#define ZEROED {0} /* a struct's initialiser */
#endif

#if defined(__CUDA_ARCH__)
#define UNROLLED _Pragma("unroll")
#define NOT_UNROLLED _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define UNROLLED /* nvcc's pass for the host, whose code never runs */
#define NOT_UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#define NOT_UNROLLED
#endif

/* Only the expression for the device that runs it is compiled. */
#ifdef __CUDA_ARCH__
#define ON_HOST_OR(host, gpu) (gpu)
#else
#define ON_HOST_OR(host, gpu) (host)
#endif

/* Shared code has its AVX2 forms where it is compiled for that, as in the simd folders. */
#if defined(__AVX2__) && !defined(__CUDACC__)
#define WITH_AVX2
#include "support/avx2.h"
#endif

/* Eight bytes at any address. Up to eight more may be read on either side. */
HOST_DEVICE uint64_t load_eight_bytes(const char *bytes) {
#ifdef __CUDA_ARCH__
    int shift = (int)((uintptr_t)bytes % sizeof(uint64_t));
    const uint64_t *words = (const uint64_t *)(bytes - shift);
    return words[0] >> 8 * shift | words[1] << 1 << (63 - 8 * shift);
#else
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
#endif
}

HOST_DEVICE int popcount64(uint64_t word) {
#ifdef __CUDA_ARCH__
    return __popcll(word);
#else
    return __builtin_popcountll(word);
#endif
}

/* The word must not be zero. */
HOST_DEVICE int lowest_bit(uint64_t word) {
#ifdef __CUDA_ARCH__
    return __ffsll((long long)word) - 1;
#else
    return __builtin_ctzll(word);
#endif
}

/* The word must not be zero. */
HOST_DEVICE int highest_bit(uint64_t word) {
#ifdef __CUDA_ARCH__
    return 63 - __clzll((long long)word);
#else
    return 63 - __builtin_clzll(word);
#endif
}

HOST_DEVICE uint64_t reverse_bits(uint64_t word) {
#ifdef __CUDA_ARCH__
    return __brevll(word);
#else
    word = (word >> 1 & 0x5555555555555555) | (word & 0x5555555555555555) << 1;
    word = (word >> 2 & 0x3333333333333333) | (word & 0x3333333333333333) << 2;
    word = (word >> 4 & 0x0f0f0f0f0f0f0f0f) | (word & 0x0f0f0f0f0f0f0f0f) << 4;
    return __builtin_bswap64(word);
#endif
}

/* The lowest `count` bits: none when it is 0 or less, all from 64 on. */
HOST_DEVICE uint64_t low_bits(int count) {
    return count <= 0 ? 0 : count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

/* A 1 in each byte of a word, for working on eight bytes at once. */
#define EVERY_BYTE UINT64_C(0x0101010101010101)

/* Bit `plane` of each of eight bytes, the first byte's lowest. */
HOST_DEVICE uint64_t gather_plane(uint64_t bytes, int plane) {
    return (bytes >> plane & EVERY_BYTE) * 0x0102040810204080 >> 56;
}

/* SplitMix64's finaliser. */
HOST_DEVICE uint64_t mix64(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

HOST_DEVICE uint64_t hash_bytes(const char *bytes, size_t size) {
    size_t at = 0;
    uint64_t hash = size, word;
    for (; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        hash = mix64(hash ^ word);
    }
    for (word = 0; at < size; at++)
        word = word << 8 | (uint8_t)bytes[at];
    return mix64(hash ^ word);
}

/* A card has no memcmp or strcmp. These read nothing past the first difference. */
HOST_DEVICE bool bytes_match(const char *first, const char *second, size_t size) {
    size_t at = 0;
    while (at < size && first[at] == second[at])
        at++;
    return at == size;
}

HOST_DEVICE bool texts_match(const char *first, const char *second) {
    while (*first && *first == *second)
        first++, second++;
    return *first == *second;
}

HOST_DEVICE int min_int(int a, int b) {
    return a < b ? a : b;
}

HOST_DEVICE int max_int(int a, int b) {
    return a > b ? a : b;
}

HOST_DEVICE int64_t min_int64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

HOST_DEVICE int64_t max_int64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

HOST_DEVICE size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

HOST_DEVICE size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

HOST_DEVICE int64_t distance(int64_t a, int64_t b) {
    return a > b ? a - b : b - a;
}

/* The rest are atomic on a GPU, where a stage's items run at once. On the CPU one thread owns a batch. */

/* Takes `count` places in a list, and returns the first. The order of a list so filled must never reach a record. */
HOST_DEVICE uint32_t claim(uint32_t *size, uint32_t count) {
#ifdef __CUDA_ARCH__
    return atomicAdd(size, count);
#else
    *size += count;
    return *size - count;
#endif
}

HOST_DEVICE void add_to(uint64_t *counter, uint64_t amount) {
#ifdef __CUDA_ARCH__
    atomicAdd((unsigned long long *)counter, amount);
#else
    *counter += amount;
#endif
}

HOST_DEVICE void raise_to(int *highest, int value) {
#ifdef __CUDA_ARCH__
    if (value > *highest)
        atomicMax(highest, value);
#else
    *highest = max_int(*highest, value);
#endif
}

HOST_DEVICE void raise_key(uint64_t *highest, uint64_t key) {
#ifdef __CUDA_ARCH__
    if (key > *highest)
        atomicMax((unsigned long long *)highest, key);
#else
    *highest = key > *highest ? key : *highest;
#endif
}

HOST_DEVICE void set_bits(uint64_t *word, uint64_t bits) {
#ifdef __CUDA_ARCH__
    atomicOr((unsigned long long *)word, bits);
#else
    *word |= bits;
#endif
}
