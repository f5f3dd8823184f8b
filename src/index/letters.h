/* From bit planes to letters, eight bases at a time. */
#pragma once
#include "support/portable.h"

/* Moves bit i of the low byte to the lowest bit of byte i. */
static inline uint64_t spread_byte(uint64_t bits) {
    return ((((bits & 0xff) * EVERY_BYTE & 0x8040201008040201) + 0x7f * EVERY_BYTE) >> 7) & EVERY_BYTE;
}

/* Eight letters from eight bases, whose two bits are given a byte apart. */
static inline uint64_t spell_bases(uint64_t low, uint64_t high) {
    return 'A' * EVERY_BYTE + ('C' - 'A') * low + ('G' - 'A') * high + ('T' + 'A' - 'C' - 'G') * (low & high);
}
