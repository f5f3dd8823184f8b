/* The reference as alignment sees it: all contigs end to end, in bit planes, between two margins. */
#pragma once
#include "support/portable.h"

enum { BASE_A, BASE_C, BASE_G, BASE_T, BASE_N }; /* below N, a base's complement is `base ^ 3` */

/* 64 bases, the first in bit 0. Reads are packed the same way, so comparing 64 bases takes four operations. */
typedef struct {
    uint64_t low, high; /* the base's two bits; a pseudo-random filler where the reference is ambiguous */
    uint64_t ambiguous; /* any letter but A, C, G and T, and the margins */
} BaseWord;

enum {
    /* Ambiguous bases before the first contig, and at least as many after the last: a read that hangs off either
     * end is compared without a bounds check. */
    REFERENCE_MARGIN = 2048,
    /* The filler of the first margin opens with this many T, so the indexed text ends in as many A. The suffixes
     * too short to hold a q-gram then all sort first, and the q-grams' rows have no gaps between them. */
    OPENING_T_RUN = 32,
};

typedef struct {
    int64_t start; /* the first contig's is REFERENCE_MARGIN; each further one follows with no gap */
    int32_t length;
    uint32_t is_alt;
} Contig;

/* Borrows its arrays, which are in host or in device memory. */
typedef struct {
    const BaseWord *words;
    const Contig *contigs;
    int64_t length; /* margins included; a multiple of 64 */
    uint32_t contig_count;
} Reference;

HOST_DEVICE int base_at(const BaseWord *words, int64_t position) {
    const BaseWord *word = &words[position >> 6];
    int bit = (int)(position & 63);
    return word->ambiguous >> bit & 1 ? BASE_N : (int)((word->low >> bit & 1) | (word->high >> bit & 1) << 1);
}

/* A bit for each of the 64 bases that is `base`. */
HOST_DEVICE uint64_t bases_equal_to(BaseWord word, int base) {
    return (base & 1 ? word.low : ~word.low) & (base & 2 ? word.high : ~word.high) & ~word.ambiguous;
}

HOST_DEVICE BaseWord reverse_complement(BaseWord word) {
    BaseWord turned = {~reverse_bits(word.low), ~reverse_bits(word.high), reverse_bits(word.ambiguous)};
    return turned;
}

/* Of the word's first `count` bases, of which there is at least one. Later bits are 0. */
HOST_DEVICE BaseWord reverse_complement_of_first(BaseWord word, int count) {
    BaseWord whole = reverse_complement(word);
    BaseWord turned = {whole.low >> (64 - count), whole.high >> (64 - count), whole.ambiguous >> (64 - count)};
    return turned;
}

HOST_DEVICE uint64_t join_words(uint64_t first, uint64_t second, int shift) {
    return first >> shift | second << 1 << (63 - shift);
}

/* The 64 bases from `position` on. Always reads the word after the one that holds `position`. */
HOST_DEVICE BaseWord bases_from(const BaseWord *words, int64_t position) {
    const BaseWord *word = &words[position >> 6];
    int shift = (int)(position & 63);
    BaseWord bases = {join_words(word[0].low, word[1].low, shift), join_words(word[0].high, word[1].high, shift),
                      join_words(word[0].ambiguous, word[1].ambiguous, shift)};
    return bases;
}
