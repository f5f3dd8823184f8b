/* The Huffman codes of a deflate block (RFC 1951), as tables that are indexed by the next bits of input. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    LITERAL_INDEX_BITS = 11,
    DISTANCE_INDEX_BITS = 10,
    MAX_CODE_BITS = 15,
    LITERAL_SYMBOLS = 288,
    DISTANCE_SYMBOLS = 32,
    MAX_CODES_HEADER_BYTES = 600, /* 14 + 19 * 3 + 316 * (7 + 7) bits */
};

/*
 * An entry's low byte is how many bits it takes, extra bits included. The next four bits are those of the code alone,
 * then come the flags, and the high half is the literal, or the base to add the extra bits to. The end and an
 * invalid code take no bits, so that a SIMD lane stays there.
 */
enum {
    ENTRY_LITERAL = 1 << 12,
    ENTRY_LONG_CODE = 1 << 13, /* the high half is where a table starts that the code's remaining bits index */
    ENTRY_END = 1 << 14,
    ENTRY_INVALID = 1 << 15,
};

/* In a complete code, two codes or more share each second table. */
#define HUFFMAN_TABLE_SIZE(index_bits, symbols)                                                                        \
    ((1 << (index_bits)) + ((symbols) / 2 << (MAX_CODE_BITS - (index_bits))))

typedef struct {
    uint32_t literals[HUFFMAN_TABLE_SIZE(LITERAL_INDEX_BITS, LITERAL_SYMBOLS)]; /* and lengths, and the end */
    uint32_t distances[HUFFMAN_TABLE_SIZE(DISTANCE_INDEX_BITS, DISTANCE_SYMBOLS)];
} HuffmanTables;

/* At least 57 bits, from this bit on. Reads 8 bytes. */
static inline uint64_t peek_bits(const uint8_t *bytes, size_t bit) {
    uint64_t word;
    memcpy(&word, bytes + bit / 8, sizeof word);
    return word >> bit % 8;
}

static inline uint32_t take_bits(const uint8_t *bytes, size_t *bit, unsigned count) {
    uint64_t bits = peek_bits(bytes, *bit);
    *bit += count;
    return (uint32_t)(bits & ((UINT64_C(1) << count) - 1));
}

void huffman_fixed_tables(HuffmanTables *tables);

/* Reads the codes that follow a dynamic block's first three bits, and moves `*bit` past them. False if invalid. */
bool huffman_read_tables(HuffmanTables *tables, const uint8_t *bytes, size_t *bit);

/*
 * The first bit of the first `size` bytes at which a valid header of a dynamic block starts, other than a member's
 * last, or SIZE_MAX. Very rarely, it is a chance pattern. `scratch` is overwritten.
 */
size_t huffman_find_block(const uint8_t *bytes, size_t size, HuffmanTables *scratch);
