#include "support/stream/huffman.h"

#include "support/avx2.h"
#include "support/stream/block_header.h"

void huffman_fixed_tables(HuffmanTables *tables) {
    CodeWidths codes = {.literals = LITERAL_SYMBOLS, .distances = DISTANCE_SYMBOLS};
    for (unsigned symbol = 0; symbol < LITERAL_SYMBOLS; symbol++)
        codes.widths[symbol] = symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : 8;
    memset(codes.widths + LITERAL_SYMBOLS, 5, DISTANCE_SYMBOLS);
    build_tables(tables, &codes);
}

bool huffman_read_tables(HuffmanTables *tables, const uint8_t *bytes, size_t *bit) {
    CodeWidths codes = {0};
    if (!read_code_widths(bytes, bit, &codes))
        return false;
    build_tables(tables, &codes);
    return true;
}

static inline __attribute__((always_inline)) size_t find_block(const uint8_t *bytes, size_t size, bool is_last) {
    CodeWidths codes = {0};
    for (size_t base = 0; base + SEARCH_STEP_BITS <= 8 * size; base += SEARCH_STEP_BITS) {
        uint64_t bits = peek_bits(bytes, base);
        for (uint64_t starts = plausible_starts(bits) & (is_last ? bits : ~bits); starts; starts &= starts - 1) {
            size_t start = base + (size_t)lowest_bit(starts), bit = start + BLOCK_TYPE_BITS;
            if (small_code_is_complete(bytes, bit) && read_code_widths(bytes, &bit, &codes))
                return start;
        }
    }
    return SIZE_MAX;
}

#ifdef __x86_64__
AVX2_CODE static size_t find_with_popcount(const uint8_t *bytes, size_t size, bool is_last) {
    return find_block(bytes, size, is_last);
}
#endif

size_t huffman_find_block(const uint8_t *bytes, size_t size) {
    size_t start = SIZE_MAX;
    for (int is_last = 0; is_last < 2 && start == SIZE_MAX; is_last++)
        start = AVX2_OR(find_with_popcount(bytes, size, is_last), find_block(bytes, size, is_last));
    return start;
}
