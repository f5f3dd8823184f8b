/* Likelihoods as integers, so that every device adds them alike. A point is an eighth of a bit. */
#pragma once
#include "align/work.h"

/* 8 log2(value), within a point. The value must not be zero. */
HOST_DEVICE int log_points(uint64_t value) {
    int bits = highest_bit(value);
    int sixteenths = (int)(value << (63 - bits) >> 59 & 15);
    return bits * POINTS_PER_BIT + (sixteenths + 1 + (sixteenths > 1 && sixteenths < 13)) / 2;
}

/* `value` times the likelihood ratio of a lag of `points`. */
HOST_DEVICE uint32_t discount(uint32_t value, int points) {
    const uint64_t eighths = 0x464c535b636c7580; /* 128 * 2^(-i/8), a byte each */
    if (points >= 32 * POINTS_PER_BIT)
        return 0;
    return (uint32_t)((uint64_t)value * (eighths >> points % POINTS_PER_BIT * 8 & 0xff) >>
                      (7 + points / POINTS_PER_BIT));
}

/* A sum of likelihoods: the largest, and all of them as a multiple of it. */
typedef struct {
    int top;
    uint32_t multiple;
} Odds;

enum { ODDS_BITS = 12 };

HOST_DEVICE Odds odds_of(int weight) {
    Odds odds = {weight, 1 << ODDS_BITS};
    return odds;
}

HOST_DEVICE void add_odds(Odds *odds, int weight) {
    if (weight > odds->top) {
        odds->multiple = discount(odds->multiple, weight - odds->top);
        odds->top = weight;
    }
    odds->multiple += discount(1 << ODDS_BITS, odds->top - weight);
}

HOST_DEVICE int odds_weight(Odds odds) {
    return odds.top + log_points(odds.multiple) - ODDS_BITS * POINTS_PER_BIT;
}

/* What is left of a likelihood when a smaller one is taken out of it. */
HOST_DEVICE int weight_without(int whole, int part) {
    return whole + log_points((1 << ODDS_BITS) - discount(1 << ODDS_BITS, whole - part)) - ODDS_BITS * POINTS_PER_BIT;
}

HOST_DEVICE int score_points(const Settings *settings, int score) {
    return score * POINTS_PER_MATCH / settings->match;
}

/* What a mismatch costs against a match. A Phred unit is 8/3 points, and one wrong base in three is 13 more. */
HOST_DEVICE int mismatch_points(const Settings *settings, int quality) {
    int points = min_int(MISMATCH_POINTS_CEILING, max_int(MISMATCH_POINTS_FLOOR, 10 + quality * 8 / 3));
    return points * (settings->match + settings->mismatch) / (5 * settings->match); /* 5 under the default scores */
}
