/* The header of a dynamic deflate block (RFC 1951): finding one, reading it, and making its tables.
 *
 * Nothing here keeps much on the stack, since a card sets that much aside for every thread that it can hold. */
#pragma once
#include "support/stream/huffman.h"

enum {
    BLOCK_TYPE_BITS = 3, /* whether the block is its member's last, and its type */
    END_SYMBOL = 256,
    USED_LITERAL_SYMBOLS = 286,
    USED_DISTANCE_SYMBOLS = 30,
    WIDTH_SYMBOLS = 19, /* of the small code in which the header gives the widths of the other two */
    WIDTH_INDEX_BITS = 7,
    FULL_CODE_SPACE = 1 << MAX_CODE_BITS, /* a code of width w takes 2^-w of it */
    SEARCH_STEP_BITS = 32,
};

/* Flags each of the next SEARCH_STEP_BITS at which 13 bits say: dynamic, and no more symbols than exist. */
HOST_DEVICE uint32_t plausible_starts(uint64_t bits) {
    uint64_t four_ones = bits & bits >> 1 & bits >> 2 & bits >> 3;
    return (uint32_t)(~(bits >> 1) & bits >> 2 & ~(four_ones >> 4) & ~(four_ones >> 9));
}

/* One bit of each of the small code's widths, which take three bits each, folded into 32 bits in no useful order. */
HOST_DEVICE uint32_t width_plane(uint64_t widths, int plane) {
    const uint32_t ten_widths = 0x9249249;
    return ((uint32_t)(widths >> plane) & ten_widths) | ((uint32_t)(widths >> (30 + plane)) & ten_widths) << 1;
}

/* A quick test that few plausible starts pass. `bit` follows the block's type. */
HOST_DEVICE bool small_code_is_complete(const uint8_t *bytes, size_t bit) {
    uint64_t given = 4 + (peek_bits(bytes, bit + 10) & 15);
    uint64_t widths = peek_bits(bytes, bit + 14) & ((UINT64_C(1) << 3 * given) - 1);
    uint32_t ones = width_plane(widths, 0), twos = width_plane(widths, 1), fours = width_plane(widths, 2);
    int space = 0;
    UNROLLED
    for (int width = 1; width <= WIDTH_INDEX_BITS; width++) {
        uint32_t same = (width & 1 ? ones : ~ones) & (width & 2 ? twos : ~twos) & (width & 4 ? fours : ~fours);
        space += popcount64(same) << (WIDTH_INDEX_BITS - width);
    }
    return space == 1 << WIDTH_INDEX_BITS;
}

/* Codes are packed from their highest bit, so a table's index is a code reversed. */
HOST_DEVICE uint32_t index_of_code(uint32_t code, unsigned width) {
    return (uint32_t)(reverse_bits(code) >> (64 - width));
}

/* The first code of each width, which its symbols then take in order. */
HOST_DEVICE void find_first_codes(const uint8_t *widths, unsigned symbols, uint32_t codes[MAX_CODE_BITS + 1]) {
    for (int width = 0; width <= MAX_CODE_BITS; width++)
        codes[width] = 0;
    for (unsigned symbol = 0; symbol < symbols; symbol++)
        if (widths[symbol])
            codes[widths[symbol]]++;
    for (uint32_t width = 1, code = 0; width <= MAX_CODE_BITS; width++) {
        uint32_t count = codes[width];
        codes[width] = code;
        code = 2 * (code + count);
    }
}

/* Of a complete small code. An entry is a symbol times 8, plus its width. */
HOST_DEVICE void read_small_code(const uint8_t *bytes, size_t *bit, uint8_t table[1 << WIDTH_INDEX_BITS]) {
    const uint8_t order[WIDTH_SYMBOLS] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    uint8_t widths[WIDTH_SYMBOLS] = ZEROED;
    for (unsigned i = 0, given = 4 + take_bits(bytes, bit, 4); i < given; i++)
        widths[order[i]] = (uint8_t)take_bits(bytes, bit, 3);
    uint32_t codes[MAX_CODE_BITS + 1];
    find_first_codes(widths, WIDTH_SYMBOLS, codes);
    for (unsigned symbol = 0; symbol < WIDTH_SYMBOLS; symbol++) {
        unsigned width = widths[symbol];
        if (width)
            for (uint32_t i = index_of_code(codes[width]++, width); i < 1 << WIDTH_INDEX_BITS; i += 1U << width)
                table[i] = (uint8_t)(symbol * 8 + width);
    }
}

typedef struct {
    unsigned literals, distances;
    uint8_t widths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS]; /* of each literal's code, and then of each distance's */
} CodeWidths;

/* Whether the code is complete or, as zlib allows, has at most one bit. */
HOST_DEVICE bool code_is_valid(const uint8_t *widths, unsigned symbols) {
    unsigned space = 0, sum = 0;
    for (unsigned symbol = 0; symbol < symbols; symbol++) {
        space += widths[symbol] ? FULL_CODE_SPACE >> widths[symbol] : 0;
        sum += widths[symbol];
    }
    return space == FULL_CODE_SPACE || sum <= 1;
}

/* Reads the header from after the block's type, and moves `*bit` past it. False if it is invalid. */
HOST_DEVICE bool read_code_widths(const uint8_t *bytes, size_t *bit, CodeWidths *codes) {
    bool has_small_code = small_code_is_complete(bytes, *bit);
    codes->literals = END_SYMBOL + 1 + take_bits(bytes, bit, 5);
    codes->distances = 1 + take_bits(bytes, bit, 5);
    if (!has_small_code || codes->literals > USED_LITERAL_SYMBOLS || codes->distances > USED_DISTANCE_SYMBOLS)
        return false;
    uint8_t table[1 << WIDTH_INDEX_BITS] = ZEROED;
    read_small_code(bytes, bit, table);
    /* Symbols below 16 are widths. 16 repeats the last width, and 17 and 18 are a short and a long run of zeros. */
    for (unsigned count = 0, total = codes->literals + codes->distances, width = 0, space = 0; count < total;) {
        unsigned entry = table[peek_bits(bytes, *bit) & ((1U << WIDTH_INDEX_BITS) - 1)], symbol = entry / 8, repeat = 1;
        *bit += entry % 8;
        if (symbol >= 16)
            repeat = symbol == 18 ? 11 + take_bits(bytes, bit, 7) : 3 + take_bits(bytes, bit, symbol - 14);
        width = symbol < 16 ? symbol : symbol == 16 ? width : 0;
        space += width ? repeat * (FULL_CODE_SPACE >> width) : 0;
        if ((symbol == 16 && count == 0) || count + repeat > total || space > 2 * FULL_CODE_SPACE)
            return false;
        while (repeat-- > 0)
            codes->widths[count++] = (uint8_t)width;
    }
    return codes->widths[END_SYMBOL] > 0 && code_is_valid(codes->widths + codes->literals, codes->distances) &&
           code_is_valid(codes->widths, codes->literals);
}

/* A symbol's entry, as if its code had no bits. */
HOST_DEVICE uint32_t literal_meaning(unsigned symbol) {
    if (symbol < END_SYMBOL)
        return symbol << 16 | ENTRY_LITERAL;
    if (symbol == END_SYMBOL || symbol >= USED_LITERAL_SYMBOLS)
        return symbol == END_SYMBOL ? ENTRY_END : ENTRY_INVALID;
    if (symbol == USED_LITERAL_SYMBOLS - 1)
        return MAX_TOKEN_LENGTH << 16;
    unsigned step = symbol - END_SYMBOL - 1, extra = step < 8 ? 0 : step / 4 - 1;
    return (3 + (step < 8 ? step : (4 + step % 4) << extra)) << 16 | extra;
}

HOST_DEVICE uint32_t distance_meaning(unsigned symbol) {
    if (symbol >= USED_DISTANCE_SYMBOLS)
        return ENTRY_INVALID;
    unsigned extra = symbol < 4 ? 0 : symbol / 2 - 1;
    return (1 + (symbol < 4 ? symbol : (2 + symbol % 2) << extra)) << 16 | extra;
}

/* Sets each entry whose index starts with this code. */
HOST_DEVICE void fill_entries(uint32_t *table, unsigned index_bits, uint32_t code, unsigned width, uint32_t entry) {
    for (uint32_t i = index_of_code(code, width); i < 1U << index_bits; i += 1U << width)
        table[i] = entry;
}

/* Of a valid code. The longest codes are the highest, so the second tables follow the order of their first bits. */
HOST_DEVICE void build_table(uint32_t *table, bool is_distances, const uint8_t *widths, unsigned symbols) {
    const unsigned index_bits = is_distances ? DISTANCE_INDEX_BITS : LITERAL_INDEX_BITS;
    const unsigned second_bits = MAX_CODE_BITS - index_bits;
    uint32_t codes[MAX_CODE_BITS + 1];
    find_first_codes(widths, symbols, codes);
    const uint32_t first_long = codes[index_bits + 1] / 2;
    if (codes[MAX_CODE_BITS] <= FULL_CODE_SPACE / 2) /* perhaps incomplete */
        for (uint32_t i = 0; i < 1U << index_bits; i++)
            table[i] = ENTRY_INVALID;
    for (unsigned symbol = 0; symbol < symbols; symbol++) {
        unsigned width = widths[symbol];
        if (!width)
            continue;
        uint32_t code = codes[width]++, meaning = is_distances ? distance_meaning(symbol) : literal_meaning(symbol);
        uint32_t entry = meaning + (meaning & (ENTRY_END | ENTRY_INVALID) ? 0 : width) + (width << 8);
        if (width <= index_bits) {
            fill_entries(table, index_bits, code, width, entry);
            continue;
        }
        uint32_t head = code >> (width - index_bits),
                 second = (1U << index_bits) + ((head - first_long) << second_bits);
        table[index_of_code(head, index_bits)] = second << 16 | ENTRY_LONG_CODE;
        fill_entries(table + second, second_bits, code, width - index_bits, entry);
    }
}

HOST_DEVICE void build_tables(HuffmanTables *tables, const CodeWidths *codes) {
    build_table(tables->literals, false, codes->widths, codes->literals);
    build_table(tables->distances, true, codes->widths + codes->literals, codes->distances);
}
