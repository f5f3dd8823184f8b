/* Huffman codes for DEFLATE (RFC 1951), built from symbol counts. */
#pragma once
#include "support/portable.h"

enum { MAX_SYMBOLS = 286, MAX_CODE_BITS = 15 };

typedef struct {
    uint32_t counts[MAX_SYMBOLS];
    uint32_t weights[2 * MAX_SYMBOLS]; /* of the tree's nodes: the leaves, lightest first, then the others as made */
    uint16_t links[2 * MAX_SYMBOLS];   /* a node's parent, and later its depth */
    uint16_t by_count[MAX_SYMBOLS];    /* the symbols, rarest first */
    uint16_t codes[MAX_SYMBOLS];       /* the first bit lowest, as they are written */
    uint8_t bits[MAX_SYMBOLS];
} Huffman;

/* Puts one of `size` symbols in its place in `by_count`. Symbols may be ranked at once. */
HOST_DEVICE void rank_symbol(Huffman *code, int size, int symbol) {
    int rank = 0;
    for (int other = 0; other < size; other++)
        rank += code->counts[other] < code->counts[symbol] + (other < symbol);
    code->by_count[rank] = (uint16_t)symbol;
}

/* Leaves each node's depth in `links`, and returns the largest. No leaf weighs less than `least`. */
HOST_DEVICE int build_tree(Huffman *code, const uint16_t *symbols, int leaves, uint32_t least) {
    for (int i = 0; i < leaves; i++)
        code->weights[i] = (uint32_t)max_int64(code->counts[symbols[i]], least);
    int root = 2 * leaves - 2, deepest = 0;
    for (int node = leaves, leaf = 0, inner = leaves; node <= root; node++) {
        code->weights[node] = 0;
        for (int side = 0; side < 2; side++) {
            bool takes_leaf = leaf < leaves && (inner == node || code->weights[leaf] <= code->weights[inner]);
            int child = takes_leaf ? leaf++ : inner++;
            code->weights[node] += code->weights[child];
            code->links[child] = (uint16_t)node;
        }
    }
    code->links[root] = 0;
    for (int node = root - 1; node >= 0; node--) {
        code->links[node] = (uint16_t)(code->links[code->links[node]] + 1);
        deepest = max_int(deepest, code->links[node]);
    }
    return deepest;
}

HOST_DEVICE uint32_t reversed_code(uint32_t code, int bits) {
    return (uint32_t)(reverse_bits(code) >> 1 >> (63 - bits));
}

/* Fills `bits` and `codes` once the symbols are ranked. At least two must have a count. */
HOST_DEVICE void build_code(Huffman *code, int size) {
    int unused = 0;
    while (code->counts[code->by_count[unused]] == 0)
        code->bits[code->by_count[unused++]] = 0;
    for (uint32_t least = 1; build_tree(code, code->by_count + unused, size - unused, least) > MAX_CODE_BITS;)
        least *= 4;
    uint32_t next[MAX_CODE_BITS + 2] = {0};
    for (int i = unused; i < size; i++) {
        code->bits[code->by_count[i]] = (uint8_t)code->links[i - unused];
        next[code->links[i - unused] + 1]++;
    }
    for (int bits = 2; bits <= MAX_CODE_BITS; bits++)
        next[bits] = (next[bits - 1] + next[bits]) << 1;
    for (int symbol = 0; symbol < size; symbol++)
        code->codes[symbol] = (uint16_t)reversed_code(next[code->bits[symbol]]++, code->bits[symbol]);
}
