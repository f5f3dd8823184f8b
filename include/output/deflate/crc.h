/* gzip's CRC-32 of a block: each thread's of a slice, then joined pairwise. Polynomials have x^0 in the highest bit. */
#pragma once
#include "output/deflate/threads.h"

enum {
    CHECKSUM_SLICE_BITS = 8, /* so that squaring gives the power of x that moves a remainder past a slice */
    CHECKSUM_LEVELS = 8,
};

typedef struct {
    uint32_t table[256];
    uint32_t moves[CHECKSUM_LEVELS]; /* past one slice, two, four... */
    uint32_t remainders[DEFLATE_THREADS];
} Checksum;

HOST_DEVICE uint32_t times_x(uint32_t value) {
    return value >> 1 ^ (value & 1 ? 0xedb88320 : 0);
}

HOST_DEVICE uint32_t multiply_polynomials(uint32_t a, uint32_t b) {
    uint32_t product = 0;
    for (; a; a <<= 1, b = times_x(b))
        product ^= a >> 31 ? b : 0;
    return product;
}

HOST_DEVICE void prepare_checksum(Checksum *checksum, int thread) {
    uint32_t entry = (uint32_t)thread, power = 0x80000000 >> 8;
    for (int bit = 0; bit < 8; bit++)
        entry = times_x(entry);
    checksum->table[thread] = entry;
    if (thread >= CHECKSUM_LEVELS)
        return;
    for (int i = 0; i < CHECKSUM_SLICE_BITS + thread; i++)
        power = multiply_polynomials(power, power);
    checksum->moves[thread] = power;
}

/* Slices are counted from the end, so that only the first bytes' is short. */
HOST_DEVICE void divide_slice(DeflateInput input, Checksum *checksum, int thread) {
    int end = input.size - (thread << CHECKSUM_SLICE_BITS), at = max_int(0, end - (1 << CHECKSUM_SLICE_BITS));
    uint32_t remainder = at == 0 && end > 0 ? UINT32_MAX : 0;
    for (; at + 4 <= end; at += 4) {
        remainder ^= word_at(input, at);
        for (int i = 0; i < 4; i++)
            remainder = remainder >> 8 ^ checksum->table[remainder & 0xff];
    }
    for (; at < end; at++)
        remainder = remainder >> 8 ^ checksum->table[(remainder ^ byte_at(input, at)) & 0xff];
    checksum->remainders[thread] = remainder;
}

HOST_DEVICE void join_remainders(Checksum *checksum, int level, int thread) {
    int later = thread << (level + 1), earlier = later + (1 << level);
    if (earlier < DEFLATE_THREADS)
        checksum->remainders[later] ^= multiply_polynomials(checksum->moves[level], checksum->remainders[earlier]);
}

HOST_DEVICE void checksum_in_parallel(DeflateInput input, Checksum *checksum, uint32_t *result) {
    ALL_THREADS(prepare_checksum(checksum, thread));
    ALL_THREADS(divide_slice(input, checksum, thread));
    for (int level = 0; level < CHECKSUM_LEVELS; level++)
        ALL_THREADS(join_remainders(checksum, level, thread));
    ALL_THREADS(thread == 0 ? (void)(*result = ~checksum->remainders[0]) : (void)0);
}
