/* Finding texts again. A hash has `bits` bits, from 1 to 32. */
#pragma once
#include <string.h>

#include "support/portable.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15) /* its fraction */

static inline uint32_t word_hash(uint64_t word, int bits) {
    return (uint32_t)(word * GOLDEN_RATIO >> (64 - bits));
}

static inline uint32_t text_hash(const char *text, size_t length, int bits) {
    uint64_t hash = 0, word = 0;
    if (length < sizeof word) {
        for (size_t i = 0; i < length; i++)
            word = word << 8 | (uint8_t)text[i];
    } else {
        for (size_t at = 0; at + sizeof word < length; at += sizeof word) {
            memcpy(&word, text + at, sizeof word);
            hash = (hash << 23 | hash >> 41) + word * GOLDEN_RATIO;
        }
        memcpy(&word, text + length - sizeof word, sizeof word);
    }
    hash = (hash ^ word) * GOLDEN_RATIO;
    return word_hash(hash ^ hash >> 32, bits);
}

/* Reads up to 7 bytes past the `most`. */
static inline size_t common_length(const char *first, const char *second, size_t most) {
    for (size_t at = 0; at < most; at += sizeof(uint64_t)) {
        uint64_t a, b;
        memcpy(&a, first + at, sizeof a);
        memcpy(&b, second + at, sizeof b);
        if (a != b)
            return (size_t)min_int64((int64_t)at + lowest_bit(a ^ b) / 8, (int64_t)most);
    }
    return most;
}
