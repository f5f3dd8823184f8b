/* The text whose suffixes are sorted, and the order of two suffixes. The CPU and the GPU both sort with this. */
#pragma once
#include "index/fm_index.h"

enum {
    WORD_BASES = 32,
    /* A suffix's first bases name its bucket. At 8, a human genome's buckets are about the size of a core's cache. */
    BUCKET_BASES = 8,
    BUCKET_COUNT = 1 << 2 * BUCKET_BASES,
    /* The difference cover holds 40 positions in every 1,024. No comparison reads more than a period of text, and
     * the cover's ranks take 1.25 bits a position. */
    COVER_PERIOD = 1024,
    COVER_SIZE = 40,
    /* A packed suffix is its position, and above that the base before it. The bits above those are the sorter's. */
    POSITION_BITS = 35,
    SUFFIX_BITS = POSITION_BITS + 2,
};

/* In the order of the cover's suffixes, marks one that shares a whole period with the one before it. */
#define TIED_WITH_PREVIOUS 0x80000000U

typedef struct {
    uint32_t members[COVER_PERIOD / WORD_BASES]; /* a bit for each residue */
    uint16_t meeting[COVER_PERIOD];              /* for each d, a member m such that m + d is a member too */
    uint8_t slot[COVER_PERIOD];                  /* for each member, the number of smaller ones */
} Cover;

/* Borrows its arrays, which are in host or in device memory. */
typedef struct {
    const uint64_t *words; /* the first base in the top bits, so that words compare as strings do; padded with A */
    const Cover *cover;
    /* The rank of each of the cover's suffixes among them. While it is NULL, only those suffixes are sorted, and only
     * by their first period. */
    const uint32_t *ranks;
    uint64_t length; /* a multiple of WORD_BASES */
} Text;

/* The words in which a suffix starts: the last holds the empty one alone. */
HOST_DEVICE uint64_t suffix_words(const Text *text) {
    return text->length / WORD_BASES + 1;
}

/* The size of `words`. */
HOST_DEVICE size_t text_bytes(const Text *text) {
    return (suffix_words(text) + COVER_PERIOD / WORD_BASES + 2) * sizeof(uint64_t);
}

HOST_DEVICE uint64_t join_bases(uint64_t first, uint64_t second, int offset) {
    return first << 2 * offset | second >> 1 >> (63 - 2 * offset);
}

/* The 32 bases from `position` on. */
HOST_DEVICE uint64_t text_key(const Text *text, uint64_t position) {
    const uint64_t *word = &text->words[position / WORD_BASES];
    return join_bases(word[0], word[1], (int)(position % WORD_BASES));
}

HOST_DEVICE uint32_t key_bucket(uint64_t key) {
    return (uint32_t)(key >> (64 - 2 * BUCKET_BASES));
}

/* A bit for each position of a word whose suffix is being sorted. */
HOST_DEVICE uint32_t suffixes_in_word(const Text *text, uint64_t word) {
    uint32_t present = word < text->length / WORD_BASES ? UINT32_MAX : 1;
    return text->ranks ? present : present & text->cover->members[word % (COVER_PERIOD / WORD_BASES)];
}

/* Those of them that belong to the buckets [first, end). */
HOST_DEVICE uint32_t suffixes_in_buckets(const Text *text, uint64_t word, uint32_t first, uint32_t end) {
    uint64_t left = text->words[word], right = text->words[word + 1];
    uint32_t inside = 0;
#ifndef __CUDACC__
#pragma GCC unroll 32
#endif
    for (int offset = 0; offset < WORD_BASES; offset++)
        inside |= (uint32_t)(key_bucket(join_bases(left, right, offset)) - first < end - first) << offset;
    return inside & suffixes_in_word(text, word);
}

HOST_DEVICE uint64_t pack_suffix(const Text *text, uint64_t position) {
    uint64_t before = position == 0 ? (uint64_t)BASE_A : text_key(text, position - 1) >> 62;
    return before << POSITION_BITS | position;
}

HOST_DEVICE uint64_t suffix_position(uint64_t suffix) {
    return suffix & low_bits(POSITION_BITS);
}

HOST_DEVICE int base_before(uint64_t suffix) {
    return (int)(suffix >> POSITION_BITS & 3);
}

HOST_DEVICE bool is_sampled(uint64_t suffix) {
    return suffix_position(suffix) % SAMPLE_STEP == 0;
}

/* The number of the cover's positions before this one, which must be in the cover. */
HOST_DEVICE uint32_t cover_index(const Text *text, uint64_t position) {
    return (uint32_t)(position / COVER_PERIOD * COVER_SIZE) + text->cover->slot[position % COVER_PERIOD];
}

/* How far on two positions are both in the cover. */
HOST_DEVICE uint64_t cover_reach(const Text *text, uint64_t a, uint64_t b) {
    return (text->cover->meeting[(b - a) % COVER_PERIOD] - a) % COVER_PERIOD;
}

/* Orders the suffixes at two positions, whose first `depth` bases are known to be the same. Within a period both
 * reach the cover at once, and its ranks decide. Without ranks, suffixes that share a period are equal. */
HOST_DEVICE int compare_suffixes(const Text *text, uint64_t a, uint64_t b, uint64_t depth) {
    uint64_t reach = text->ranks ? cover_reach(text, a, b) : (uint64_t)COVER_PERIOD;
    /* The last key steps back, so that nothing past the period is compared. */
    for (; depth < reach; depth += WORD_BASES) {
        uint64_t from = depth < COVER_PERIOD - WORD_BASES ? depth : COVER_PERIOD - WORD_BASES;
        uint64_t key_a = text_key(text, a + from), key_b = text_key(text, b + from);
        if (key_a != key_b)
            return key_a < key_b ? -1 : 1;
    }
    if ((a > b ? a : b) + reach >= text->length)
        return (a < b) - (a > b); /* the shorter is a prefix of the longer */
    if (!text->ranks)
        return 0;
    uint32_t rank_a = text->ranks[cover_index(text, a + reach)], rank_b = text->ranks[cover_index(text, b + reach)];
    return (rank_a > rank_b) - (rank_a < rank_b);
}
