/* Turns the inflater's symbols into text. */
#include "inflater.h"
#include "support/avx2.h"
#include "support/portable.h"
#include "support/prefetch.h"

/* In symbols. */
enum {
    GROUP = 16,           /* a vector's worth */
    STRETCH = 64 * GROUP, /* a word has a bit for each of its groups */
    PREFETCH_SYMBOLS = 2 * STRETCH,
};

void meanings_init(uint8_t meanings[MEANINGS]) {
    for (int byte = 0; byte < FIRST_MARKER; byte++)
        meanings[byte] = (uint8_t)byte;
}

static inline uint16_t load_pair(const uint8_t *bytes) {
    uint16_t pair;
    memcpy(&pair, bytes, sizeof pair);
    return pair;
}

/* Stores would set the pace, so bytes are gathered in vectors. */
static inline void resolve_group(const uint16_t *symbols, const uint8_t *meanings, uint8_t *text) {
    typedef uint16_t Pairs __attribute__((vector_size(GROUP)));
    Pairs even = {0}, odd = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < GROUP / 2; i++) {
        uint32_t two;
        memcpy(&two, symbols + 2 * i, sizeof two);
        even[i] = load_pair(meanings + (uint16_t)two);
        odd[i] = load_pair(meanings + (two >> 16));
    }
    Pairs bytes = (even & 0xff) | odd << 8;
    memcpy(text, &bytes, sizeof bytes);
}

#ifdef __x86_64__
/* Resolves bytes and one common marker. Returns a bit for each group that has another. */
AVX2_CODE static uint64_t resolve_most(const uint16_t *symbols, size_t size, uint16_t common, uint8_t meaning,
                                       uint8_t *text) {
    const __m256i commons = _mm256_set1_epi16((short)common), change = _mm256_set1_epi16((short)(common ^ meaning));
    uint64_t left = 0;
    for (size_t at = 0; at < size; at += 2 * GROUP) {
        prefetch(symbols + at + PREFETCH_SYMBOLS);
        prefetch(text + at + PREFETCH_SYMBOLS);
        __m256i first = load_vector(symbols + at), second = load_vector(symbols + at + GROUP);
        first ^= _mm256_cmpeq_epi16(first, commons) & change;
        second ^= _mm256_cmpeq_epi16(second, commons) & change;
        store_vector(text + at, _mm256_permute4x64_epi64(_mm256_packus_epi16(first, second), 0xd8));
        const __m256i high = _mm256_set1_epi16(~0xff);
        left |= (uint64_t)(3 - _mm256_testz_si256(first, high) - 2 * _mm256_testz_si256(second, high)) << at / GROUP;
    }
    return left;
}
#endif

/* Most markers soon die out. Those of what every record repeats are copied on and on: the names' fixed parts, and the
 * usual quality, whose marker is known by its runs. */
void resolve_symbols(const uint16_t *symbols, size_t count, const uint8_t *meanings, uint8_t *text) {
    uint16_t common = FIRST_MARKER;
    for (size_t size; count >= 2 * GROUP; count -= size, symbols += size, text += size) {
        size = count < STRETCH ? count - count % (2 * GROUP) : STRETCH;
        uint64_t left =
            AVX2_OR(resolve_most(symbols, size, common, meanings[common], text), low_bits((int)(size / GROUP)));
        for (; left; left &= left - 1) {
            size_t at = (size_t)lowest_bit(left) * GROUP;
            const uint16_t *group = symbols + at;
            resolve_group(group, meanings, text + at);
            bool is_run = (group[0] >= FIRST_MARKER) & (group[0] == group[GROUP - 1]);
            common = is_run ? group[0] : common;
        }
    }
    for (size_t i = 0; i < count; i++)
        text[i] = meanings[symbols[i]];
}
