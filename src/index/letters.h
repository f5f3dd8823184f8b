/* From bit planes to letters, eight bases at a time. */
#pragma once
#include <stdint.h>

/* Moves bit i of the low byte to the lowest bit of byte i. */
static inline uint64_t spread_byte(uint64_t bits) {
    const uint64_t ones = 0x0101010101010101;
    return ((((bits & 0xff) * ones & 0x8040201008040201) + 0x7f * ones) >> 7) & ones;
}

/* Eight letters from eight bases, whose two bits are given a byte apart. */
static inline uint64_t spell_bases(uint64_t low, uint64_t high) {
    return 'A' * UINT64_C(0x0101010101010101) + ('C' - 'A') * low + ('G' - 'A') * high +
           ('T' + 'A' - 'C' - 'G') * (low & high);
}
