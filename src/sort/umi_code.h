/* A UMI in 128 bits: three a letter, with its last letter lowest. No letter is 0. */
#pragma once
#include "batch/umi.h"
#include "support/portable.h"

typedef struct {
    uint64_t words[2]; /* the low one first, UMI_WORD_LETTERS in each */
} Umi;

enum { UMI_LETTER_BITS = 3, UMI_WORD_LETTERS = MAX_UMI_LENGTH / 2, UMI_HYPHEN = 7 };

#define UMI_LOW_BITS UINT64_C(0x1249249249249249) /* the lowest bit of each letter */

/* Starts at letter `first`, and goes round: after a dual UMI's hyphen, that swaps its halves. */
static inline Umi umi_code(const UmiText *text, size_t first) {
    static const uint8_t CODES[128] = {['A'] = 1, ['C'] = 2, ['G'] = 3, ['T'] = 4, ['N'] = 5, ['-'] = UMI_HYPHEN};
    Umi umi = {0};
    for (size_t left = text->length, at = first; left-- > 0; at = at == text->length ? 0 : at + 1) {
        uint64_t *word = &umi.words[left >= UMI_WORD_LETTERS];
        *word = *word << UMI_LETTER_BITS | (at == text->length ? UMI_HYPHEN : CODES[(int)text->letters[at]]);
    }
    return umi;
}

static inline int compare_umis(Umi first, Umi second) {
    int word = first.words[1] != second.words[1];
    return (first.words[word] > second.words[word]) - (first.words[word] < second.words[word]);
}

static inline uint64_t umi_hash(Umi umi, uint64_t seed) {
    return mix64(mix64(seed ^ umi.words[1]) ^ umi.words[0]);
}

/* The lowest bit of each letter that isn't 0. */
static inline uint64_t umi_letters_set(uint64_t word) {
    return (word | word >> 1 | word >> 2) & UMI_LOW_BITS;
}

/* Whether at most `distance` bases differ. UMIs of different lengths, in any part, are never near. */
static inline bool umis_are_near(Umi first, Umi second, int distance) {
    for (int i = 0; i < 2; i++) {
        uint64_t a = first.words[i], b = second.words[i];
        distance -= popcount64(umi_letters_set(a ^ b));
        if (distance < 0 || umi_letters_set(a) != umi_letters_set(b) ||
            (((a & a >> 1 & a >> 2) ^ (b & b >> 1 & b >> 2)) & UMI_LOW_BITS))
            return false;
    }
    return true;
}
