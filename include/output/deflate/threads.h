/* The threads that deflate one BGZF block together. On a GPU they are a CUDA block; in a test, a loop. */
#pragma once
#include "support/portable.h"

enum {
    DEFLATE_THREADS = 256,
    SLICE_BYTES = 255,      /* each thread's share of a full block */
    INPUT_WORDS = 1 << 14,  /* the last few are slack, which is read but never reaches the output */
    OUTPUT_WORDS = 1 << 13, /* of 64 bits */
};

/* `size` is 1 to DEFLATE_THREADS * SLICE_BYTES. */
typedef struct {
    const uint32_t *words;
    int size;
} DeflateInput;

HOST_DEVICE uint32_t byte_at(DeflateInput input, int at) {
    return ((const uint8_t *)input.words)[at];
}

/* The four bytes that start `at % 4` bytes into `low`. */
HOST_DEVICE uint32_t bytes_across(uint32_t low, uint32_t high, int at) {
    return (uint32_t)(((uint64_t)high << 32 | low) >> (at & 3) * 8);
}

HOST_DEVICE uint32_t word_at(DeflateInput input, int at) {
    return bytes_across(input.words[at >> 2], input.words[(at >> 2) + 1], at);
}

/* A GPU takes three times as long over the 64-bit ones of portable.h. The word must not be zero. */
HOST_DEVICE int highest_bit32(uint32_t word) {
#ifdef __CUDA_ARCH__
    return 31 - __clz((int)word);
#else
    return highest_bit(word);
#endif
}

/* In ALL_THREADS, every thread does `step`, and none goes on until all have. What a thread keeps from one step to the
 * next is an array of OWN_COPIES, and its own is at OWN. */
#ifdef __CUDA_ARCH__
#define ALL_THREADS(step)                                                                                              \
    do {                                                                                                               \
        const int thread = (int)threadIdx.x;                                                                           \
        (void)thread;                                                                                                  \
        step;                                                                                                          \
        __syncthreads();                                                                                               \
    } while (0)
#define OWN_COPIES 1
#define OWN 0
#else
#define ALL_THREADS(step)                                                                                              \
    for (int thread = 0; thread < DEFLATE_THREADS; thread++)                                                           \
    step
#define OWN_COPIES DEFLATE_THREADS
#define OWN thread
#endif

/* For short scans that threads do side by side, where a tree's barriers would cost more. */
HOST_DEVICE int sum_of_first(const uint16_t *values, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

/* Lets a warp's threads go through their rows in step. All of them must call it. On the CPU a thread is alone. */
HOST_DEVICE int warp_maximum(int value) {
#ifdef __CUDA_ARCH__
    for (int bit = 1; bit < 32; bit *= 2)
        value = max_int(value, __shfl_xor_sync(UINT32_MAX, value, bit));
#endif
    return value;
}

/* Atomics go past a multiprocessor's cache, which may still hold what was there before. */
HOST_DEVICE uint64_t load_after_atomics(const uint64_t *word) {
    return ON_HOST_OR(*word, __ldcg(word));
}
