/* Two 16-bit scores in a word, for cards without DPX, which have neither a packed integer add nor a packed maximum.
 *
 * With a bias, no lane borrows from or carries into the other, so a plain 32-bit add serves both. The bias also makes
 * a score's bits those of a negative half-precision number, the further below zero the higher the score. So the minimum
 * of halves is the exact maximum of scores. No arithmetic is done on halves, and nothing is rounded. */
#pragma once
#include "support/portable.h"

enum {
    SCORE_BIAS = 0x8000 + 22000,
    LOWEST_BIASED_SCORE = 0x8001 - SCORE_BIAS,  /* a sum may be as low as INT16_MIN, if it is then outscored */
    HIGHEST_BIASED_SCORE = 0xfbff - SCORE_BIAS, /* the last finite half */
};

HOST_DEVICE uint32_t add_bias(uint32_t scores) {
    return (scores ^ 0x80008000) + (SCORE_BIAS - 0x8000) * 0x10001U;
}

HOST_DEVICE uint32_t remove_bias(uint32_t biased) {
    return (biased - (SCORE_BIAS - 0x8000) * 0x10001U) ^ 0x80008000;
}

/* What to add to a word for its lanes to change by these scores: a negative low lane borrows beforehand. */
HOST_DEVICE uint32_t word_addend(uint32_t scores) {
    return scores - ((scores & 0x8000) << 1);
}

/* IEEE 754's `<`, for testing on the host. */
HOST_DEVICE bool half_is_less(uint32_t a, uint32_t b) {
    int size_a = (int)(a & 0x7fff), size_b = (int)(b & 0x7fff), infinity = 0x7c00;
    return size_a <= infinity && size_b <= infinity && (a >> 15 ? -size_a : size_a) < (b >> 15 ? -size_b : size_b);
}

/* `a` may be below LOWEST_BIASED_SCORE. It is then a positive half or not a number, and loses either way. */
HOST_DEVICE uint32_t larger_biased(uint32_t a, uint32_t b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm("min.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
#else
    uint32_t mask;
#ifdef __CUDA_ARCH__
    asm("set.lt.u32.f16x2 %0, %1, %2;" : "=r"(mask) : "r"(a), "r"(b));
#else
    mask = (half_is_less(a & 0xffff, b & 0xffff) ? 0xffff : 0) | (half_is_less(a >> 16, b >> 16) ? 0xffff0000 : 0);
#endif
    return (a & mask) | (b & ~mask);
#endif
}
