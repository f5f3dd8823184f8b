/* The arithmetic of rANS 4x8. A state x takes a symbol of frequency f, whose range starts at c, as
 *
 *     x' = x / f * 4096 + x % f + c = x + c + x / f * (4096 - f)
 *
 * Before that, x sheds up to two low bytes, until it is below f * 2^19. Four states take turns, from the input's end to
 * its start, and the stream is written backwards too. */
#pragma once
#include <stddef.h>

#include "support/portable.h"

enum { RANS_STATES = 4, RANS_RANGE_BITS = 12 };

/* From the lowest bit: f's reciprocal (32), the shift that goes with it (8), c (12) and f (12). */
typedef uint64_t RansCode;
enum { CODE_SHIFT_AT = 32, CODE_START_AT = 40, CODE_FREQUENCY_AT = 52 };

/* x * reciprocal >> shift is x / f, for any x below 2^31. */
static inline RansCode rans_code(uint64_t frequency, uint64_t start) {
    int shift = 31 + highest_bit(2 * frequency - 1);
    uint64_t reciprocal = ((UINT64_C(1) << shift) + frequency - 1) / frequency;
    return reciprocal | (uint64_t)shift << CODE_SHIFT_AT | start << CODE_START_AT | frequency << CODE_FREQUENCY_AT;
}

/* For vectors: where the shed bytes go, by which of the states' eight are kept. */
typedef struct {
    uint8_t of_kept[256][8];
} RansShuffles;

void rans_shuffles_init(RansShuffles *shuffles);

/* A byte's code is at `width` times the byte before, plus its own; a width of 0 makes that order 0. Writes the states
 * and the stream before `end`, and returns their start. May scribble on 8 bytes before that. */
uint8_t *rans_code_bytes(const RansShuffles *shuffles, const RansCode *codes, int width, const uint8_t *bytes,
                         size_t size, uint8_t *end);
