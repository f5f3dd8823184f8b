/* Making one whole BGZF block with many threads: its checksum, matches, parse, Huffman codes, bits and frame. */
#pragma once
#include "output/deflate/cheapest_path.h"
#include "output/deflate/code_header.h"
#include "output/deflate/crc.h"
#include "support/bgzf_format.h"

enum { STORED_HEADER_BYTES = 5 };

/* A block's working memory. It need not be cleared. */
typedef struct {
    Match matches[DEFLATE_THREADS * SLICE_BYTES];
    Choices choices;
    alignas(16) uint64_t output[OUTPUT_WORDS];
} DeflateScratch;

typedef struct {
    uint16_t code;
    uint8_t code_bits, all_bits; /* without and with the extra bits */
} SymbolBits;

typedef struct {
    Huffman literals, distances;
    DeflateHeader header;
    alignas(4) SymbolBits literal_bits[LITERAL_SYMBOLS + 1], distance_bits[DISTANCE_SYMBOLS + 1];
    uint16_t slice_bits[DEFLATE_THREADS];
} BlockCodes;

/* What the threads share. */
typedef struct {
    union {
        Checksum checksum;
        HashTables tables;
        PathCosts paths;
        BlockCodes codes;
    };
    Costs costs;
    uint32_t crc;
} DeflateShared;

HOST_DEVICE void clear_counts(BlockCodes *codes, int thread) {
    for (int i = thread; i < LITERAL_SYMBOLS; i += DEFLATE_THREADS) {
        codes->literals.counts[i] = i == END_OF_BLOCK;
        codes->distances.counts[i] = i < 2; /* a code needs two symbols */
    }
}

/* Leaves the tokens of each slice's first `max_size` bytes, and their counts. */
HOST_DEVICE void parse_slices(DeflateInput input, DeflateScratch *scratch, DeflateShared *shared, int max_size,
                              Slice *slices) {
    BlockCodes *codes = &shared->codes;
    ALL_THREADS(slices[OWN] = find_slice(input, scratch->matches, thread, max_size));
    ALL_THREADS(
        parse_slice(input, scratch->matches, slices[OWN], &shared->costs, &shared->paths, &scratch->choices, thread));
    ALL_THREADS(clear_counts(codes, thread));
    ALL_THREADS(
        make_tokens(&scratch->choices, slices[OWN].size, codes->literals.counts, codes->distances.counts, thread));
}

HOST_DEVICE SymbolBits symbol_bits(const Huffman *code, int size, int symbol, int extra_bits) {
    SymbolBits bits = {0, 0, 0};
    if (symbol < size) {
        bits.code = code->codes[symbol];
        bits.code_bits = code->bits[symbol];
        bits.all_bits = (uint8_t)(bits.code_bits + extra_bits);
    }
    return bits;
}

HOST_DEVICE void list_symbol_bits(BlockCodes *codes, int thread) {
    for (int i = thread; i <= LITERAL_SYMBOLS; i += DEFLATE_THREADS)
        codes->literal_bits[i] = symbol_bits(&codes->literals, LITERAL_SYMBOLS, i, literal_extra_bits(i));
    if (thread <= DISTANCE_SYMBOLS)
        codes->distance_bits[thread] =
            symbol_bits(&codes->distances, DISTANCE_SYMBOLS, thread, distance_extra_bits(thread));
}

HOST_DEVICE void measure_slice(const Choices *choices, int size, BlockCodes *codes, int thread) {
    int bits = 0;
    for (int first = 0; first < size; first += ROWS_AT_ONCE) {
        Token tokens[ROWS_AT_ONCE];
        load_rows(choices, first, thread, tokens);
        UNROLLED
        for (int i = 0; i < ROWS_AT_ONCE; i++)
            bits += codes->literal_bits[token_literal(tokens[i]).symbol].all_bits +
                    codes->distance_bits[token_distance(tokens[i]).symbol].all_bits;
    }
    codes->slice_bits[thread] = (uint16_t)bits;
}

/* In bits from the start of the BGZF block. The slice after the last is the end-of-block symbol. */
HOST_DEVICE int slice_place(const BlockCodes *codes, int slice) {
    return 8 * BGZF_HEADER_BYTES + header_bits(&codes->header) + sum_of_first(codes->slice_bits, slice);
}

HOST_DEVICE uint32_t coded_bits(SymbolBits bits, Coded coded) {
    return coded.extra << bits.code_bits | bits.code;
}

HOST_DEVICE void write_slice(DeflateScratch *scratch, int size, const BlockCodes *codes, int thread) {
    int place = slice_place(codes, thread), held = place & 63;
    uint64_t *out = &scratch->output[place >> 6], word = 0;
    for (int first = 0; first < size; first += ROWS_AT_ONCE) {
        Token tokens[ROWS_AT_ONCE];
        load_rows(&scratch->choices, first, thread, tokens);
        UNROLLED
        for (int i = 0; i < ROWS_AT_ONCE; i++) {
            Coded literal = token_literal(tokens[i]), distance = token_distance(tokens[i]);
            SymbolBits low = codes->literal_bits[literal.symbol], high = codes->distance_bits[distance.symbol];
            uint64_t value = (uint64_t)coded_bits(high, distance) << low.all_bits | coded_bits(low, literal);
            int count = low.all_bits + high.all_bits;
            word |= value << held;
            held += count;
            if (held >= 64) {
                set_bits(out++, word);
                held -= 64;
                word = value >> (count - held);
            }
        }
    }
    set_bits(out, word);
}

HOST_DEVICE void write_deflated(DeflateScratch *scratch, int size, const BlockCodes *codes, int end, int thread) {
    write_header(&codes->header, scratch->output, 8 * BGZF_HEADER_BYTES, thread);
    write_slice(scratch, size, codes, thread);
    if (thread == 0)
        write_bits(scratch->output, end, codes->literals.codes[END_OF_BLOCK]);
}

HOST_DEVICE void write_stored(DeflateInput input, uint64_t *output, int thread) {
    uint64_t size = (uint64_t)input.size;
    if (thread == 0)
        write_bits(output, 8 * BGZF_HEADER_BYTES, 1 | size << 8 | (size ^ 0xffff) << 24);
    for (int at = 4 * thread; at < input.size; at += 4 * DEFLATE_THREADS)
        write_bits(output, 8 * (BGZF_HEADER_BYTES + STORED_HEADER_BYTES + at),
                   input.words[at / 4] & low_bits(8 * (input.size - at)));
}

/* gzip's header with the BC field, and zeros from there to the end of the block. */
HOST_DEVICE void start_frame(uint64_t *output, int block_size, int thread) {
    for (int i = thread; 8 * i < block_size; i += DEFLATE_THREADS)
        output[i] = i == 0 ? 0x04088b1f : i == 1 ? 0x000243420006ff00 : i == 2 ? (uint64_t)block_size - 1 : 0;
}

HOST_DEVICE void end_frame(uint64_t *output, int block_size, uint32_t crc, int input_size, int thread) {
    if (thread == 0)
        write_bits(output, 8 * (block_size - GZIP_TRAILER_BYTES), (uint64_t)input_size << 32 | crc);
}

/* Leaves the block in `scratch->output`, and returns its size. Input that doesn't shrink is stored. */
HOST_DEVICE int deflate_in_parallel(DeflateInput input, DeflateScratch *scratch, DeflateShared *shared) {
    BlockCodes *codes = &shared->codes;
    Slice slices[OWN_COPIES];
    checksum_in_parallel(input, &shared->checksum, &shared->crc);
    find_matches(input, &shared->tables, scratch->matches);
    ALL_THREADS(set_costs(&shared->costs, NULL, NULL, thread));
    parse_slices(input, scratch, shared, TRIAL_BYTES, slices);
    ALL_THREADS(set_costs(&shared->costs, codes->literals.counts, codes->distances.counts, thread));
    parse_slices(input, scratch, shared, SLICE_ROWS, slices);

    build_code(&codes->literals, LITERAL_SYMBOLS, MAX_CODE_BITS);
    build_code(&codes->distances, DISTANCE_SYMBOLS, MAX_CODE_BITS);
    plan_header(&codes->header, &codes->literals, &codes->distances);
    ALL_THREADS(list_symbol_bits(codes, thread));
    ALL_THREADS(measure_slice(&scratch->choices, slices[OWN].size, codes, thread));

    int end = slice_place(codes, DEFLATE_THREADS), deflated = (end + codes->literals.bits[END_OF_BLOCK] + 7) / 8;
    int stored = BGZF_HEADER_BYTES + STORED_HEADER_BYTES + input.size;
    int size = min_int(deflated, stored) + GZIP_TRAILER_BYTES;
    ALL_THREADS(start_frame(scratch->output, size, thread));
    ALL_THREADS(deflated < stored ? write_deflated(scratch, slices[OWN].size, codes, end, thread)
                                  : write_stored(input, scratch->output, thread));
    ALL_THREADS(end_frame(scratch->output, size, shared->crc, input.size, thread));
    return size;
}
