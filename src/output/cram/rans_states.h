/* One thread's way through all four states of a rANS stream. */
#pragma once
#include "output/cram/rans_step.h"

/* For vectors: where the shed bytes go, by which of the states' eight are kept. */
typedef struct {
    uint8_t of_kept[256][8];
} RansShuffles;

void rans_shuffles_init(RansShuffles *shuffles);

/* A byte's code is at `width` times the byte before, plus its own; a width of 0 makes that order 0. Writes the states
 * and the stream before `end`, and returns their start. May scribble on 8 bytes before that. */
uint8_t *rans_code_bytes(const RansShuffles *shuffles, const RansCode *codes, int width, const uint8_t *bytes,
                         size_t size, uint8_t *end);
