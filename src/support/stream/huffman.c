#include "huffman.h"

#include "tokens.h"

enum {
    END_SYMBOL = 256,
    USED_LITERAL_SYMBOLS = 286,
    USED_DISTANCE_SYMBOLS = 30,
    WIDTH_SYMBOLS = 19, /* of the small code in which the header gives the widths of the other two */
    WIDTH_INDEX_BITS = 7,
    MAX_REPEAT = 138,
};

/* A symbol's entry, as if its code had no bits. */
typedef uint32_t SymbolMeaning(unsigned symbol);

static uint32_t literal_meaning(unsigned symbol) {
    if (symbol < END_SYMBOL)
        return symbol << 16 | ENTRY_LITERAL;
    if (symbol == END_SYMBOL || symbol >= USED_LITERAL_SYMBOLS)
        return symbol == END_SYMBOL ? ENTRY_END : ENTRY_INVALID;
    if (symbol == USED_LITERAL_SYMBOLS - 1)
        return MAX_TOKEN_LENGTH << 16;
    unsigned step = symbol - END_SYMBOL - 1, extra = step < 8 ? 0 : step / 4 - 1;
    return (3 + (step < 8 ? step : (4 + step % 4) << extra)) << 16 | extra;
}

static uint32_t distance_meaning(unsigned symbol) {
    if (symbol >= USED_DISTANCE_SYMBOLS)
        return ENTRY_INVALID;
    unsigned extra = symbol < 4 ? 0 : symbol / 2 - 1;
    return (1 + (symbol < 4 ? symbol : (2 + symbol % 2) << extra)) << 16 | extra;
}

static uint32_t width_meaning(unsigned symbol) {
    return symbol << 16;
}

/* Codes are packed from their highest bit, so an index is a code reversed. This adds 1 to the code. */
static unsigned next_index(unsigned index, unsigned width) {
    unsigned zeros = ~index & ((1U << width) - 1);
    if (zeros == 0)
        return 0;
    unsigned bit = 1U << (31 - __builtin_clz(zeros));
    return (index & (bit - 1)) | bit;
}

typedef struct {
    uint16_t index, width; /* its bits, as they lie in the input */
    uint32_t meaning;
} Code;

/* Those in use, narrowest first. */
typedef struct {
    unsigned count;
    Code all[LITERAL_SYMBOLS];
} Codes;

/* False unless the code is complete or, as zlib allows, has at most one bit. */
static bool list_codes(const uint8_t *widths, unsigned symbols, SymbolMeaning *meaning, Codes *codes) {
    unsigned starts[MAX_CODE_BITS + 2] = {0}, space = 0;
    for (unsigned symbol = 0; symbol < symbols; symbol++)
        if (widths[symbol])
            starts[widths[symbol] + 1]++;
    for (unsigned width = 1; width <= MAX_CODE_BITS; width++) {
        space += starts[width + 1] << (MAX_CODE_BITS - width);
        starts[width + 1] += starts[width];
    }
    codes->count = starts[MAX_CODE_BITS + 1];
    if (space != 1U << MAX_CODE_BITS && (codes->count > 1 || codes->count != starts[2]))
        return false;
    for (unsigned symbol = 0; symbol < symbols; symbol++)
        if (widths[symbol])
            codes->all[starts[widths[symbol]]++] = (Code){.width = widths[symbol], .meaning = meaning(symbol)};
    for (unsigned i = 0, index = 0; i < codes->count; index = next_index(index, codes->all[i++].width))
        codes->all[i].index = (uint16_t)index;
    return true;
}

static uint32_t entry_of(const Code *code) {
    return code->meaning + (code->meaning & (ENTRY_END | ENTRY_INVALID) ? 0 : code->width) +
           ((uint32_t)code->width << 8);
}

static void build_table(uint32_t *table, unsigned index_bits, const Codes *codes) {
    const Code *code = codes->all, *end = code + codes->count;
    /* The table for each width starts as two copies of the one before. */
    table[0] = ENTRY_INVALID;
    for (unsigned width = 1; width <= index_bits; width++) {
        memcpy(table + (1U << (width - 1)), table, sizeof *table << (width - 1));
        for (; code < end && code->width == width; code++)
            table[code->index] = entry_of(code);
    }
    unsigned size = 1U << index_bits, second_size = 1U << (MAX_CODE_BITS - index_bits);
    for (; code < end; code++) {
        uint32_t *first = &table[code->index & ((1U << index_bits) - 1)];
        if (*first == ENTRY_INVALID) {
            *first = size << 16 | ENTRY_LONG_CODE;
            size += second_size;
        }
        for (unsigned i = code->index >> index_bits; i < second_size; i += 1U << (code->width - index_bits))
            table[(*first >> 16) + i] = entry_of(code);
    }
}

static bool build_tables(HuffmanTables *tables, const uint8_t *widths, unsigned literal_count,
                         unsigned distance_count) {
    Codes literals, distances;
    if (!list_codes(widths, literal_count, literal_meaning, &literals) ||
        !list_codes(widths + literal_count, distance_count, distance_meaning, &distances))
        return false;
    build_table(tables->literals, LITERAL_INDEX_BITS, &literals);
    build_table(tables->distances, DISTANCE_INDEX_BITS, &distances);
    return true;
}

void huffman_fixed_tables(HuffmanTables *tables) {
    uint8_t widths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS];
    for (unsigned symbol = 0; symbol < LITERAL_SYMBOLS; symbol++)
        widths[symbol] = symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : 8;
    memset(widths + LITERAL_SYMBOLS, 5, DISTANCE_SYMBOLS);
    build_tables(tables, widths, LITERAL_SYMBOLS, DISTANCE_SYMBOLS);
}

/* Symbols below 16 are widths. 16 repeats the last width, and 17 and 18 are a short and a long run of zeros. */
static bool read_widths(const uint32_t *table, const uint8_t *bytes, size_t *bit, uint8_t *widths, unsigned total) {
    unsigned count = 0;
    while (count < total) {
        uint32_t entry = table[peek_bits(bytes, *bit) & ((1U << WIDTH_INDEX_BITS) - 1)];
        unsigned symbol = entry >> 16;
        if ((entry & ENTRY_INVALID) || (symbol == 16 && count == 0))
            return false;
        *bit += (uint8_t)entry;
        if (symbol < 16) {
            widths[count++] = (uint8_t)symbol;
            continue;
        }
        unsigned repeat = symbol == 18 ? 11 + take_bits(bytes, bit, 7) : 3 + take_bits(bytes, bit, symbol - 14);
        memset(widths + count, symbol == 16 ? widths[count - 1] : 0, repeat);
        count += repeat;
    }
    return count == total && widths[END_SYMBOL] > 0;
}

bool huffman_read_tables(HuffmanTables *tables, const uint8_t *bytes, size_t *bit) {
    static const uint8_t order[WIDTH_SYMBOLS] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    unsigned literals = 257 + take_bits(bytes, bit, 5), distances = 1 + take_bits(bytes, bit, 5);
    unsigned given = 4 + take_bits(bytes, bit, 4);
    uint8_t small_widths[WIDTH_SYMBOLS] = {0}, widths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS + MAX_REPEAT] = {0};
    uint32_t small_table[1 << WIDTH_INDEX_BITS];
    for (unsigned i = 0; i < given; i++)
        small_widths[order[i]] = (uint8_t)take_bits(bytes, bit, 3);
    Codes codes;
    if (literals > USED_LITERAL_SYMBOLS || distances > USED_DISTANCE_SYMBOLS ||
        !list_codes(small_widths, WIDTH_SYMBOLS, width_meaning, &codes))
        return false;
    build_table(small_table, WIDTH_INDEX_BITS, &codes);
    return read_widths(small_table, bytes, bit, widths, literals + distances) &&
           build_tables(tables, widths, literals, distances);
}

/* Flags each of the word's low bits at which 13 bits say: not last, dynamic, and no more symbols than exist. */
static uint64_t plausible_starts(uint64_t word) {
    uint64_t four_ones = word & word >> 1 & word >> 2 & word >> 3;
    return ~word & ~(word >> 1) & word >> 2 & ~(four_ones >> 4) & ~(four_ones >> 9);
}

enum { GROUP_BITS = 12 }; /* four widths of the small code are looked up at once */

static bool small_code_is_complete(const uint16_t *group_spaces, const uint8_t *bytes, size_t start) {
    unsigned given = 4 + (peek_bits(bytes, start + 13) & 15), space = 0;
    uint64_t widths = peek_bits(bytes, start + 17) & ((UINT64_C(1) << 3 * given) - 1);
#pragma GCC unroll 5
    for (unsigned shift = 0; shift < 3 * WIDTH_SYMBOLS; shift += GROUP_BITS)
        space += group_spaces[widths >> shift & ((1U << GROUP_BITS) - 1)];
    return space == 1U << WIDTH_INDEX_BITS;
}

size_t huffman_find_block(const uint8_t *bytes, size_t size, HuffmanTables *scratch) {
    enum { STEP_BITS = 48 };
    uint16_t group_spaces[1 << GROUP_BITS] = {0};
    for (unsigned group = 1; group < 1U << GROUP_BITS; group++)
        group_spaces[group] = group_spaces[group >> 3] + (group & 7 ? 1U << WIDTH_INDEX_BITS >> (group & 7) : 0);
    for (size_t base = 0; base + STEP_BITS <= 8 * size; base += STEP_BITS) {
        uint64_t starts = plausible_starts(peek_bits(bytes, base)) & ((UINT64_C(1) << STEP_BITS) - 1);
        for (; starts; starts &= starts - 1) {
            size_t start = base + (size_t)__builtin_ctzll(starts), bit = start + 3;
            if (small_code_is_complete(group_spaces, bytes, start) && huffman_read_tables(scratch, bytes, &bit))
                return start;
        }
    }
    return SIZE_MAX;
}
