#include "consensus.h"

#include <string.h>

#include "support/avx2.h"
#include "support/prefetch.h"

enum {
    PERIOD_WORDS = COVER_PERIOD / WORD_BASES,
    VECTOR_WORDS = 4,
    ITEMS_AHEAD = 8, /* each takes five cache lines */
};

typedef uint64_t TwoWords __attribute__((vector_size(2 * sizeof(uint64_t))));

static uint64_t item_word(const Text *text, uint64_t item, int word) {
    return text_key(text, suffix_position(item) + (uint64_t)word * WORD_BASES);
}

static TwoWords item_words(const Text *text, uint64_t item, int word) {
    TwoWords first, second;
    memcpy(&first, &text->words[suffix_position(item) / WORD_BASES + (uint64_t)word], sizeof first);
    memcpy(&second, &text->words[suffix_position(item) / WORD_BASES + (uint64_t)word + 1], sizeof second);
    int bits = 2 * (int)(item % WORD_BASES);
    return first << bits | second >> 1 >> (63 - bits);
}

static void prefetch_period(const Text *text, uint64_t item) {
    const uint64_t *words = &text->words[suffix_position(item) / WORD_BASES];
    prefetch_bytes((const char *)words, PERIOD_WORDS * sizeof *words + 1);
}

/* The first word that isn't the consensus's, or PERIOD_WORDS. */
static int departing_word(const Text *text, uint64_t item, const uint64_t *consensus) {
    int word = 0;
    while (word < PERIOD_WORDS && item_word(text, item, word) == consensus[word])
        word++;
    return word;
}

#ifdef __x86_64__
/* Compares all the words, which costs less than a mispredicted exit. */
AVX2_CODE static int departing_word_avx2(const Text *text, uint64_t item, const uint64_t *consensus) {
    const uint64_t *words = &text->words[suffix_position(item) / WORD_BASES];
    __m256i left = _mm256_set1_epi64x(2 * (int64_t)(item % WORD_BASES)), right = _mm256_set1_epi64x(64) - left;
    uint64_t same = 0;
#pragma GCC unroll 8
    for (int word = 0; word < PERIOD_WORDS; word += VECTOR_WORDS) {
        __m256i bases = _mm256_sllv_epi64(load_vector(words + word), left) |
                        _mm256_srlv_epi64(load_vector(words + word + 1), right);
        __m256i equal = _mm256_cmpeq_epi64(bases, load_vector(consensus + word));
        same |= (uint64_t)_mm256_movemask_pd(_mm256_castsi256_pd(equal)) << word;
    }
    return lowest_bit(~same);
}
#endif

/* The place and then the base. Below the consensus, the earlier a suffix leaves the lower it is; above, the higher. */
static uint64_t departure_key(const Text *text, uint64_t item, const uint64_t *consensus) {
    int word = AVX2_OR(departing_word_avx2(text, item, consensus), departing_word(text, item, consensus));
    if (word == PERIOD_WORDS)
        return COVER_PERIOD << 2;
    uint64_t bases = item_word(text, item, word), usual = consensus[word];
    int shift = highest_bit(bases ^ usual) & ~1, shared = (word + 1) * WORD_BASES - 1 - shift / 2;
    return (uint64_t)(bases < usual ? shared : 2 * COVER_PERIOD - shared) << 2 | (bases >> shift & 3);
}

void key_by_departure(const Text *text, uint64_t *items, size_t count) {
    uint64_t consensus[PERIOD_WORDS];
    prefetch_period(text, items[count / 2]);
    prefetch_period(text, items[count - 1]);
    for (size_t i = 0; i < ITEMS_AHEAD && i < count; i++)
        prefetch_period(text, items[i]);
    /* What two of three have lacks any one copy's variants. Any other string would give the same order, later. */
    for (int word = 0; word < PERIOD_WORDS; word += 2) {
        TwoWords a = item_words(text, items[0], word), b = item_words(text, items[count / 2], word);
        TwoWords usual = (a & b) | ((a | b) & item_words(text, items[count - 1], word));
        memcpy(&consensus[word], &usual, sizeof usual);
    }
    for (size_t i = 0; i < count; i++) {
        if (i + ITEMS_AHEAD < count)
            prefetch_period(text, items[i + ITEMS_AHEAD]);
        items[i] = departure_key(text, items[i], consensus) << SUFFIX_BITS | (items[i] & low_bits(SUFFIX_BITS));
    }
}
