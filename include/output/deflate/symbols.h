/* DEFLATE's symbols (RFC 1951), and tokens: a literal or a match as the symbols and extra bits that are written. */
#pragma once
#include "output/deflate/threads.h"

enum {
    MIN_MATCH = 3,
    MAX_MATCH = 258,
    END_OF_BLOCK = 256,
    FIRST_LENGTH_SYMBOL = 257,
    LITERAL_SYMBOLS = 286, /* with the lengths' */
    DISTANCE_SYMBOLS = 30,
};

typedef struct {
    int symbol;
    uint32_t extra;
} Coded;

/* Lengths and distances are both coded by their top bits: `kept` of them after the highest. */
HOST_DEVICE Coded code_by_top_bits(uint32_t value, int kept, int first_symbol) {
    int extra_bits = highest_bit32(value | 1U << kept) - kept;
    Coded coded = {first_symbol + (extra_bits << kept) + (int)(value >> extra_bits), value & ((1U << extra_bits) - 1)};
    return coded;
}

HOST_DEVICE Coded code_length(int length) {
    Coded longest = {LITERAL_SYMBOLS - 1, 0};
    return length == MAX_MATCH ? longest : code_by_top_bits((uint32_t)(length - MIN_MATCH), 2, FIRST_LENGTH_SYMBOL);
}

HOST_DEVICE Coded code_distance(int distance) {
    return code_by_top_bits((uint32_t)distance - 1, 1, 0);
}

HOST_DEVICE int literal_extra_bits(int symbol) {
    return symbol >= LITERAL_SYMBOLS - 1 ? 0 : max_int(0, (symbol - FIRST_LENGTH_SYMBOL) / 4 - 1);
}

HOST_DEVICE int distance_extra_bits(int symbol) {
    return symbol >= DISTANCE_SYMBOLS ? 0 : max_int(0, symbol / 2 - 1);
}

/* From the lowest bit: the literal's or length's symbol, its extra bits, and the same for the distance. The symbol
 * after an alphabet's last stands for nothing, and takes no bits. */
typedef uint32_t Token;

enum { NO_DISTANCE = DISTANCE_SYMBOLS << 14, NO_TOKEN = NO_DISTANCE | LITERAL_SYMBOLS };

HOST_DEVICE Token match_token(Coded length, Coded distance) {
    return (uint32_t)length.symbol | length.extra << 9 | (uint32_t)distance.symbol << 14 | distance.extra << 19;
}

HOST_DEVICE Coded token_literal(Token token) {
    Coded coded = {(int)(token & 0x1ff), token >> 9 & 0x1f};
    return coded;
}

HOST_DEVICE Coded token_distance(Token token) {
    Coded coded = {(int)(token >> 14 & 0x1f), token >> 19};
    return coded;
}
