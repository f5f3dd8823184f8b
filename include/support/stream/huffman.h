/* The Huffman codes of a deflate block (RFC 1951), as tables that are indexed by the next bits of input. */
#pragma once
#include <string.h>

#include "support/stream/tokens.h"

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

/* At least 57 bits, from this bit on. Reads up to 16 bytes on. On a GPU, `bytes` must be aligned to 8. */
HOST_DEVICE uint64_t peek_bits(const uint8_t *bytes, size_t bit) {
#ifdef __CUDA_ARCH__
    const uint64_t *words = (const uint64_t *)bytes + bit / 64;
    return words[0] >> bit % 64 | words[1] << 1 << (63 - bit % 64);
#else
    uint64_t word;
    memcpy(&word, bytes + bit / 8, sizeof word);
    return word >> bit % 8;
#endif
}

HOST_DEVICE uint32_t take_bits(const uint8_t *bytes, size_t *bit, unsigned count) {
    uint64_t bits = peek_bits(bytes, *bit);
    *bit += count;
    return (uint32_t)(bits & ((UINT64_C(1) << count) - 1));
}

HOST_DEVICE uint32_t look_up_code(const uint32_t *table, unsigned index_bits, uint64_t bits) {
    uint32_t entry = table[bits & ((1U << index_bits) - 1)];
    if (entry & ENTRY_LONG_CODE)
        entry = table[(entry >> 16) + (bits >> index_bits & ((1U << (MAX_CODE_BITS - index_bits)) - 1))];
    return entry;
}

HOST_DEVICE unsigned entry_code_width(uint32_t entry) {
    return entry >> 8 & 15;
}

HOST_DEVICE uint32_t entry_value(uint32_t entry, uint64_t bits) {
    return (entry >> 16) + (((uint32_t)bits & ((1U << (uint8_t)entry) - 1)) >> entry_code_width(entry));
}

typedef enum { TOOK_TOKEN, TOOK_END, TOOK_INVALID } Taken;

/* A distance that reaches before its member's start isn't refused here: it stays in the window, and fails the CRC. */
HOST_DEVICE __attribute__((always_inline)) Taken read_token(const HuffmanTables *tables, const uint8_t *bytes,
                                                            size_t *bit, Token *token) {
    uint64_t bits = peek_bits(bytes, *bit);
    uint32_t first = look_up_code(tables->literals, LITERAL_INDEX_BITS, bits), second = 0;
    if (first & (ENTRY_END | ENTRY_INVALID)) {
        *bit += entry_code_width(first);
        return first & ENTRY_END ? TOOK_END : TOOK_INVALID;
    }
    *token = literal_token(first >> 16);
    if (!(first & ENTRY_LITERAL)) {
        second = look_up_code(tables->distances, DISTANCE_INDEX_BITS, bits >> (uint8_t)first);
        *token = match_token(entry_value(first, bits), entry_value(second, bits >> (uint8_t)first));
    }
    *bit += (uint8_t)(first + second);
    return second & ENTRY_INVALID ? TOOK_INVALID : TOOK_TOKEN;
}

void huffman_fixed_tables(HuffmanTables *tables);

/* Reads the codes that follow a dynamic block's first three bits, and moves `*bit` past them. False if invalid. */
bool huffman_read_tables(HuffmanTables *tables, const uint8_t *bytes, size_t *bit);

/*
 * The first bit of the first `size` bytes at which a valid header of a dynamic block starts, or SIZE_MAX. Very rarely,
 * it is a chance pattern. A member's last block is looked for only if there is no other, which halves the usual search.
 */
size_t huffman_find_block(const uint8_t *bytes, size_t size);
