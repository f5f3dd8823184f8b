/* The arithmetic of rANS 4x8. A state x takes a symbol of frequency f, whose range starts at c, as
 *
 *     x' = x / f * 4096 + x % f + c = x + c + x / f * (4096 - f)
 *
 * Before that, x sheds up to two low bytes, until it is below f * 2^19. Four states take turns, from the input's end to
 * its start, and the stream is written backwards too. It opens with the states as they end. */
#pragma once
#include "support/portable.h"

enum {
    RANS_STATES = 4,
    RANS_RANGE_BITS = 12,
    RANS_RANGE = 1 << RANS_RANGE_BITS,
    RANS_LOWEST_STATE = 1 << 23,
    RANS_LIMIT_SHIFT = 19,
};

/* From the lowest bit: f's reciprocal (32), the shift that goes with it (8), c (12) and f (12). */
typedef uint64_t RansCode;
enum { CODE_SHIFT_AT = 32, CODE_START_AT = 40, CODE_FREQUENCY_AT = 52 };

/* x * reciprocal >> shift is x / f, for any x below 2^31. */
HOST_DEVICE RansCode rans_code(uint64_t frequency, uint64_t start) {
    int shift = 31 + highest_bit(2 * frequency - 1);
    uint64_t reciprocal = ((UINT64_C(1) << shift) + frequency - 1) / frequency;
    return reciprocal | (uint64_t)shift << CODE_SHIFT_AT | start << CODE_START_AT | frequency << CODE_FREQUENCY_AT;
}

/* A code, taken apart. */
typedef struct {
    alignas(16) uint32_t limit; /* f * 2^19 */
    uint32_t reciprocal;
    uint32_t rest; /* 4096 - f */
    uint16_t shift, start;
} RansStep;

HOST_DEVICE RansStep rans_step(RansCode code) {
    uint32_t frequency = (uint32_t)(code >> CODE_FREQUENCY_AT);
    RansStep step = {frequency << RANS_LIMIT_SHIFT, (uint32_t)code, RANS_RANGE - frequency,
                     (uint8_t)(code >> CODE_SHIFT_AT), (uint16_t)((code >> CODE_START_AT) % RANS_RANGE)};
    return step;
}

/* Returns how many bits the state has shed. That can't be predicted, so it has no branch. */
HOST_DEVICE int rans_advance(uint32_t *state, RansStep step) {
    uint32_t x = *state;
    int shed = (x >= step.limit ? 8 : 0) + (x >> 8 >= step.limit ? 8 : 0);
    uint32_t quotient = (uint32_t)((uint64_t)x * step.reciprocal >> (step.shift + shed));
    *state = (x >> shed) + step.start + quotient * step.rest;
    return shed;
}
