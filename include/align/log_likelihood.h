/* A likelihood is kept as its logarithm, in whole eighths of a bit, so that every device adds them alike. */
#pragma once
#include "align/context.h"

/* 8 log2(value), within one. The value must not be zero. */
HOST_DEVICE int log_of(uint64_t value) {
    int bits = highest_bit(value);
    int sixteenths = (int)(value << (63 - bits) >> 59 & 15);
    return bits * ONE_BIT + (sixteenths + 1 + (sixteenths > 1 && sixteenths < 13)) / 2;
}

/* `value` times the likelihood ratio of falling behind by `lag`. */
HOST_DEVICE uint32_t discount(uint32_t value, int lag) {
    const uint64_t eighths = 0x464c535b636c7580; /* 128 * 2^(-i/8), a byte each */
    if (lag >= 32 * ONE_BIT)
        return 0;
    return (uint32_t)((uint64_t)value * (eighths >> lag % ONE_BIT * 8 & 0xff) >> (7 + lag / ONE_BIT));
}

/* A sum of likelihoods: the largest, and all of them as a multiple of it. */
typedef struct {
    int top;
    uint32_t multiple;
} LikelihoodSum;

enum { SUM_BITS = 12 };

HOST_DEVICE LikelihoodSum sum_of(int likelihood) {
    LikelihoodSum sum = {likelihood, 1 << SUM_BITS};
    return sum;
}

HOST_DEVICE void add_to_sum(LikelihoodSum *sum, int likelihood) {
    if (likelihood > sum->top) {
        sum->multiple = discount(sum->multiple, likelihood - sum->top);
        sum->top = likelihood;
    }
    sum->multiple += discount(1 << SUM_BITS, sum->top - likelihood);
}

HOST_DEVICE int sum_likelihood(LikelihoodSum sum) {
    return sum.top + log_of(sum.multiple) - SUM_BITS * ONE_BIT;
}

/* What is left of a likelihood when a smaller one is taken out of it. */
HOST_DEVICE int likelihood_without(int whole, int part) {
    return whole + log_of((1 << SUM_BITS) - discount(1 << SUM_BITS, whole - part)) - SUM_BITS * ONE_BIT;
}

/* A GPU divides slowly, and the default scores need no division. */
HOST_DEVICE int per_match(const Settings *settings, int value) {
    return settings->match > 1 ? value / settings->match : value;
}

HOST_DEVICE int score_likelihood(const Settings *settings, int score) {
    return per_match(settings, score * MATCH_LIKELIHOOD);
}

/* What a mismatch costs against a match. A Phred unit is a third of a bit. */
HOST_DEVICE int mismatch_penalty(const Settings *settings, int quality) {
    int penalty =
        min_int(MAX_MISMATCH_PENALTY, max_int(MIN_MISMATCH_PENALTY, WRONG_BASE_PENALTY + quality * ONE_BIT / 3));
    return per_match(settings, penalty * (settings->match + settings->mismatch) / USUAL_MISMATCH_LOSS);
}
