/* SplitMix64: the same numbers on every machine, whatever the thread count. The simulators' output is pinned by
 * checksums, so the order of draws in them must not change. */
#pragma once
#include <math.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} Random;

static inline uint64_t scramble(uint64_t value) {
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9ULL;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebULL;
    return value ^ (value >> 31);
}

static inline uint64_t random_bits(Random *random) {
    random->state += 0x9e3779b97f4a7c15ULL;
    return scramble(random->state);
}

/* From 0 up to, but not including, 1. */
static inline double random_fraction(Random *random) {
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

static inline int64_t random_below(Random *random, int64_t limit) {
    return (int64_t)(random_fraction(random) * (double)limit);
}

static inline double random_log_uniform(Random *random, double low, double high) {
    return low * pow(high / low, random_fraction(random));
}

static inline double random_exponential(Random *random, double mean) {
    return -mean * log(1 - random_fraction(random));
}

static inline double random_normal(Random *random) {
    double radius = sqrt(random_exponential(random, 2));
    return radius * cos(2 * M_PI * random_fraction(random));
}
