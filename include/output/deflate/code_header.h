/* The header of a dynamic DEFLATE block: both codes' lengths, in runs, under a Huffman code of their own. */
#pragma once
#include "output/deflate/code_lengths.h"

enum {
    LISTED_LENGTHS = LITERAL_SYMBOLS + DISTANCE_SYMBOLS,
    REPEAT_LAST = 16,
    FEW_ZEROS = 17,
    MANY_ZEROS = 18,
    HEADER_SYMBOLS = 19, /* also stands for a length that an earlier one's run covers */
    MAX_HEADER_CODE_BITS = 7,
    MIN_RUN = 3,
    MAX_REPEATS = 6,
    MIN_MANY_ZEROS = 11,
    MAX_ZEROS = 138,
    FIXED_HEADER_BITS = 17 + 3 * HEADER_SYMBOLS,
};

typedef struct {
    Huffman code;
    uint8_t lengths[LISTED_LENGTHS], symbols[LISTED_LENGTHS], extras[LISTED_LENGTHS];
    uint16_t bits[LISTED_LENGTHS];
} DeflateHeader;

/* The words must have been zeroed. */
HOST_DEVICE void write_bits(uint64_t *output, int at, uint64_t value) {
    uint64_t spilled = value >> 1 >> (63 - (at & 63));
    set_bits(&output[at >> 6], value << (at & 63));
    if (spilled)
        set_bits(&output[(at >> 6) + 1], spilled);
}

HOST_DEVICE void list_lengths(DeflateHeader *header, const Huffman *literals, const Huffman *distances, int thread) {
    for (int i = thread; i < LISTED_LENGTHS; i += DEFLATE_THREADS)
        header->lengths[i] = i < LITERAL_SYMBOLS ? literals->bits[i] : distances->bits[i - LITERAL_SYMBOLS];
    if (thread < HEADER_SYMBOLS)
        header->code.counts[thread] = thread == 0 || thread == REPEAT_LAST; /* a code needs two symbols */
}

/* Equal lengths are cut into the longest runs that the format has. Unless they are 0, the first is stated plainly. */
HOST_DEVICE Coded code_listed_length(const uint8_t *lengths, int at) {
    int length = lengths[at], first = at, end = at, longest = length ? MAX_REPEATS : MAX_ZEROS;
    while (first > 0 && lengths[first - 1] == length)
        first--;
    while (end < LISTED_LENGTHS && lengths[end] == length)
        end++;
    first += length > 0;
    int start = at - (at - first) % longest, run = min_int(longest, end - start);
    Coded coded = {length, 0};
    if (at < first || run < MIN_RUN)
        return coded;
    coded.symbol = at > start ? HEADER_SYMBOLS : length ? REPEAT_LAST : run < MIN_MANY_ZEROS ? FEW_ZEROS : MANY_ZEROS;
    coded.extra = (uint32_t)(run - (coded.symbol == MANY_ZEROS ? MIN_MANY_ZEROS : MIN_RUN));
    return coded;
}

HOST_DEVICE void find_runs(DeflateHeader *header, int thread) {
    for (int i = thread; i < LISTED_LENGTHS; i += DEFLATE_THREADS) {
        Coded coded = code_listed_length(header->lengths, i);
        header->symbols[i] = (uint8_t)coded.symbol;
        header->extras[i] = (uint8_t)coded.extra;
        if (coded.symbol < HEADER_SYMBOLS)
            claim(&header->code.counts[coded.symbol], 1);
    }
}

HOST_DEVICE void measure_runs(DeflateHeader *header, int thread) {
    for (int i = thread; i < LISTED_LENGTHS; i += DEFLATE_THREADS) {
        int symbol = header->symbols[i];
        int extra_bits = symbol == MANY_ZEROS ? 7 : symbol == FEW_ZEROS ? 3 : symbol == REPEAT_LAST ? 2 : 0;
        header->bits[i] = (uint16_t)(symbol < HEADER_SYMBOLS ? header->code.bits[symbol] + extra_bits : 0);
    }
}

HOST_DEVICE void plan_header(DeflateHeader *header, const Huffman *literals, const Huffman *distances) {
    ALL_THREADS(list_lengths(header, literals, distances, thread));
    ALL_THREADS(find_runs(header, thread));
    build_code(&header->code, HEADER_SYMBOLS, MAX_HEADER_CODE_BITS);
    ALL_THREADS(measure_runs(header, thread));
}

HOST_DEVICE int header_bits(const DeflateHeader *header) {
    return FIXED_HEADER_BITS + sum_of_first(header->bits, LISTED_LENGTHS);
}

/* The header's own code is listed as 16, 17, 18, 0, and then outwards from 8: 8, 7, 9, 6... */
HOST_DEVICE int header_symbol_at(int place) {
    return place < 3 ? REPEAT_LAST + place : place == 3 ? 0 : place % 2 ? 9 - place / 2 : 6 + place / 2;
}

/* Of a last block, from bit `at` on. */
HOST_DEVICE void write_header(const DeflateHeader *header, uint64_t *output, int at, int thread) {
    const Huffman *code = &header->code;
    if (thread == 0)
        write_bits(output, at,
                   1 | 2 << 1 | (LITERAL_SYMBOLS - 257) << 3 | (DISTANCE_SYMBOLS - 1) << 8 |
                       (HEADER_SYMBOLS - 4) << 13);
    if (thread < HEADER_SYMBOLS)
        write_bits(output, at + 17 + 3 * thread, code->bits[header_symbol_at(thread)]);
    for (int i = thread; i < LISTED_LENGTHS; i += DEFLATE_THREADS) {
        int symbol = header->symbols[i];
        if (symbol < HEADER_SYMBOLS)
            write_bits(output, at + FIXED_HEADER_BITS + sum_of_first(header->bits, i),
                       (uint64_t)header->extras[i] << code->bits[symbol] | code->codes[symbol]);
    }
}
