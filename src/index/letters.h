/* From bit planes to letters, eight bases at a time. */
#pragma once
#include "index/reference_text.h"

/* Moves bit i of the low byte to the lowest bit of byte i. */
static inline uint64_t spread_byte(uint64_t bits) {
    return ((((bits & 0xff) * EVERY_BYTE & 0x8040201008040201) + 0x7f * EVERY_BYTE) >> 7) & EVERY_BYTE;
}
