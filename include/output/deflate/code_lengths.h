/* Huffman codes for DEFLATE (RFC 1951), built from symbol counts. Only the tree is made by one thread. */
#pragma once
#include "output/deflate/symbols.h"
#include "output/deflate/threads.h"

enum { MAX_CODE_BITS = 15 };

typedef struct {
    uint32_t counts[LITERAL_SYMBOLS];
    uint32_t weights[2 * LITERAL_SYMBOLS]; /* of the tree's nodes: the symbols, rarest first, then the others as made */
    uint16_t parents[2 * LITERAL_SYMBOLS]; /* 0 for the root, and for a symbol without a count */
    uint16_t ranks[LITERAL_SYMBOLS];
    uint16_t codes[LITERAL_SYMBOLS]; /* the first bit lowest, as they are written */
    uint8_t bits[LITERAL_SYMBOLS];
    int deepest;
} Huffman;

HOST_DEVICE void rank_symbols(Huffman *code, int size, int thread) {
    for (int symbol = thread; symbol < size; symbol += DEFLATE_THREADS) {
        uint32_t count = code->counts[symbol];
        int rank = 0;
        for (int other = 0; other < size; other++)
            rank += code->counts[other] < count + (other < symbol);
        code->ranks[symbol] = (uint16_t)rank;
        code->weights[rank] = count;
        code->parents[rank] = 0;
    }
}

/* No symbol weighs less than `least`. */
HOST_DEVICE void build_tree(Huffman *code, int size, uint32_t least) {
    int leaf = 0, node = size;
    while (code->weights[leaf] == 0)
        leaf++;
    for (int i = leaf; i < size && code->weights[i] < least; i++)
        code->weights[i] = least;
    for (int inner = size, end = 2 * size - leaf - 1; node < end; node++) {
        uint32_t weight = 0;
        for (int side = 0; side < 2; side++) {
            uint32_t of_leaf = leaf < size ? code->weights[leaf] : UINT32_MAX;
            uint32_t of_inner = inner < node ? code->weights[inner] : UINT32_MAX;
            weight += of_leaf <= of_inner ? of_leaf : of_inner;
            code->parents[of_leaf <= of_inner ? leaf++ : inner++] = (uint16_t)node;
        }
        code->weights[node] = weight;
    }
    code->parents[node - 1] = 0;
    code->deepest = 0;
}

HOST_DEVICE void measure_depths(Huffman *code, int size, int thread) {
    for (int symbol = thread; symbol < size; symbol += DEFLATE_THREADS) {
        int depth = 0;
        for (int node = code->parents[code->ranks[symbol]]; node; node = code->parents[node])
            depth++;
        code->bits[symbol] = (uint8_t)depth;
        raise_to(&code->deepest, depth);
    }
}

/* A code starts where the shorter ones, and the earlier ones of its length, have used up the code space. */
HOST_DEVICE void assign_codes(Huffman *code, int size, int thread) {
    for (int symbol = thread; symbol < size; symbol += DEFLATE_THREADS) {
        int bits = code->bits[symbol];
        uint32_t used = 0;
        for (int other = 0; other < size; other++)
            if (code->bits[other] && code->bits[other] < bits + (other < symbol))
                used += 0x80000000 >> (code->bits[other] - 1);
        code->codes[symbol] = (uint16_t)(reverse_bits(used) >> 32);
    }
}

/* Fills `bits` and `codes`. At least two of the `size` symbols must have a count. */
HOST_DEVICE void build_code(Huffman *code, int size, int max_bits) {
    ALL_THREADS(rank_symbols(code, size, thread));
    bool is_too_deep[OWN_COPIES] = {true};
    for (uint32_t least = 1; is_too_deep[0]; least *= 4) {
        ALL_THREADS(thread == 0 ? build_tree(code, size, least) : (void)0);
        ALL_THREADS(measure_depths(code, size, thread));
        ALL_THREADS(is_too_deep[OWN] = code->deepest > max_bits);
    }
    ALL_THREADS(assign_codes(code, size, thread));
}
