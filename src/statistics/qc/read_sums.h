/* The yield's inner loops, over one read's bases and qualities. */
#pragma once
#include <stdint.h>

/* 1 for C and G, by SEQ's four-bit code. */
extern const char GC_CODES[16];

/* How many bases are G or C, in `size` letters or bytes of SEQ. */
uint32_t count_gc_letters(const uint8_t *letters, uint32_t size);
uint32_t count_gc_codes(const uint8_t *codes, uint32_t size);

typedef struct {
    uint32_t q20, q30; /* bases of at least that quality */
} GoodBases;

static inline void count_if_good(GoodBases *good, int quality) {
    good->q20 += quality >= 20;
    good->q30 += quality >= 30;
}

/* Adds each value, less `offset`, to its own sum. There are at most MAX_READ_LENGTH. */
GoodBases sum_qualities(const uint8_t *values, int count, uint8_t offset, uint16_t *sums);
