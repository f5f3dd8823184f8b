/* Deflating one BGZF block with many threads. On a GPU they are a CUDA block; in a test, a loop.
 *
 * All positions are hashed, a round of neighbours at a time, to find earlier text like theirs. Each thread then cuts
 * its own slice into literals and matches, and writes them with one Huffman code for the block. */
#pragma once
#include "output/deflate/code_lengths.h"

enum {
    DEFLATE_THREADS = 128,
    DEFLATE_WORDS = 1 << 13, /* a block's bytes, in or out, as 64-bit words; the last two of the input are slack */
    HASH_BITS = 12,          /* remembers about a dozen records, which is where nearly all of BAM's matches are */
    SHORT_KEY = 4,           /* bytes; finds tags and fields */
    LONG_KEY = 12,           /* finds long runs of binned qualities, which the short key's latest match cuts short */
    MIN_MATCH = 4,
    FARTHER_MATCH_GAIN = 2, /* bytes that a match must gain to be worth its longer distance */
    MAX_MATCH = 258,
    MAX_DISTANCE = 1 << 15,
    END_OF_BLOCK = 256,
    DISTANCE_SYMBOLS = 30,
    LENGTH_CODE_BITS = 4, /* the header states each code's length plainly, which costs under 1% of a block */
    HEADER_BITS = 17 + 19 * 3 + (MAX_SYMBOLS + DISTANCE_SYMBOLS) * LENGTH_CODE_BITS,
};

/* A block's memory. `size` is at least 1. */
typedef struct {
    const uint64_t *input;
    int size;
    uint32_t *tokens; /* a position's two distances to try; then each slice's literals and matches, from its start */
    uint64_t *output;
} DeflateBlock;

/* What the threads share. */
typedef struct {
    int latest[2][1 << HASH_BITS]; /* by short and by long key: a position, plus one */
    Huffman literals, distances;
    int token_counts[DEFLATE_THREADS];
    int first_bits[DEFLATE_THREADS + 1];
} DeflateShared;

HOST_DEVICE uint64_t bytes_at(const DeflateBlock *block, int at) {
    int shift = at % 8 * 8;
    return block->input[at / 8] >> shift | block->input[at / 8 + 1] << 1 << (63 - shift);
}

HOST_DEVICE int *hash_slot(const DeflateBlock *block, DeflateShared *shared, int at, int table) {
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t key = table ? bytes_at(block, at) * odd + (bytes_at(block, at + 8) & low_bits(8 * (LONG_KEY - 8)))
                         : bytes_at(block, at) & low_bits(8 * SHORT_KEY);
    return &shared->latest[table][key * odd >> (64 - HASH_BITS)];
}

HOST_DEVICE void clear_shared(const DeflateBlock *block, DeflateShared *shared, int thread) {
    for (int i = thread; i < 1 << HASH_BITS; i += DEFLATE_THREADS)
        shared->latest[0][i] = shared->latest[1][i] = 0;
    for (int i = thread; i < MAX_SYMBOLS; i += DEFLATE_THREADS) {
        shared->literals.counts[i] = i == END_OF_BLOCK;
        shared->distances.counts[i] = i < 2; /* a code needs two symbols */
    }
    for (int i = thread; i < DEFLATE_WORDS; i += DEFLATE_THREADS)
        block->output[i] = 0;
}

HOST_DEVICE void look_up_position(const DeflateBlock *block, DeflateShared *shared, int at) {
    uint32_t distances = 0;
    for (int table = 0; table < 2 && at + LONG_KEY <= block->size; table++) {
        int latest = *hash_slot(block, shared, at, table), distance = at + 1 - latest;
        distances |= latest && distance <= MAX_DISTANCE ? (uint32_t)distance << 16 * table : 0;
    }
    if (at < block->size)
        block->tokens[at] = distances;
}

HOST_DEVICE void record_position(const DeflateBlock *block, DeflateShared *shared, int at) {
    for (int table = 0; table < 2 && at + LONG_KEY <= block->size; table++)
        raise_to(hash_slot(block, shared, at, table), at + 1);
}

/* A token is a literal byte, or a match's length above its distance. */
HOST_DEVICE int token_length(uint32_t token) {
    return (int)(token >> 16);
}

HOST_DEVICE int match_length(const DeflateBlock *block, int at, int distance, int limit) {
    for (int length = 0; length < limit; length += 8) {
        uint64_t differs = bytes_at(block, at + length) ^ bytes_at(block, at - distance + length);
        if (differs)
            return min_int(limit, length + lowest_bit(differs) / 8);
    }
    return limit;
}

/* The longest of a run and the two hashed matches, else the literal. */
HOST_DEVICE uint32_t best_token(const DeflateBlock *block, int at, int end) {
    if (at >= end)
        return 0;
    const int distances[] = {at > 0, (int)(block->tokens[at] & 0xffff), (int)(block->tokens[at] >> 16)};
    uint32_t best = (uint32_t)(block->input[at / 8] >> at % 8 * 8 & 0xff);
    for (int i = 0, needed = MIN_MATCH; i < 3; i++) {
        int length = distances[i] ? match_length(block, at, distances[i], min_int(MAX_MATCH, end - at)) : 0;
        if (length >= needed) {
            best = (uint32_t)length << 16 | (uint32_t)distances[i];
            needed = length + FARTHER_MATCH_GAIN;
        }
    }
    return best;
}

/* A symbol, and the extra bits that follow its code. */
typedef struct {
    int symbol, extra_bits;
    uint32_t extra;
} Coded;

/* Lengths and distances are both coded by their top bits: `kept` of them after the highest. */
HOST_DEVICE Coded code_by_top_bits(uint32_t value, int kept, int first_symbol) {
    int extra_bits = max_int(0, highest_bit(value | 1) - kept);
    Coded coded = {first_symbol + (extra_bits << kept) + (int)(value >> extra_bits), extra_bits,
                   value & (uint32_t)low_bits(extra_bits)};
    return coded;
}

HOST_DEVICE Coded code_length(uint32_t token) {
    int length = token_length(token);
    Coded whole = {length ? MAX_SYMBOLS - 1 : (int)token, 0, 0};
    return length == 0 || length == MAX_MATCH ? whole : code_by_top_bits((uint32_t)length - 3, 2, END_OF_BLOCK + 1);
}

HOST_DEVICE Coded code_distance(uint32_t token) {
    return code_by_top_bits((token & 0xffff) - 1, 1, 0);
}

HOST_DEVICE int slice_start(const DeflateBlock *block, int thread) {
    return block->size * thread / DEFLATE_THREADS;
}

/* A match gives way to a literal when a longer one starts a byte later. */
HOST_DEVICE void cut_slice(const DeflateBlock *block, DeflateShared *shared, int thread) {
    int first = slice_start(block, thread), end = slice_start(block, thread + 1), count = 0;
    uint32_t token = best_token(block, first, end);
    for (int at = first; at < end;) {
        uint32_t next = best_token(block, at + 1, end);
        if (token_length(next) > token_length(token) + 1)
            token = (uint32_t)(bytes_at(block, at) & 0xff);
        block->tokens[first + count++] = token;
        claim(&shared->literals.counts[code_length(token).symbol], 1);
        if (token_length(token))
            claim(&shared->distances.counts[code_distance(token).symbol], 1);
        at += max_int(1, token_length(token));
        token = token_length(token) ? best_token(block, at, end) : next;
    }
    shared->token_counts[thread] = count;
}

HOST_DEVICE void rank_symbols(DeflateShared *shared, int thread) {
    for (int symbol = thread; symbol < MAX_SYMBOLS; symbol += DEFLATE_THREADS)
        rank_symbol(&shared->literals, MAX_SYMBOLS, symbol);
    if (thread < DISTANCE_SYMBOLS)
        rank_symbol(&shared->distances, DISTANCE_SYMBOLS, thread);
}

HOST_DEVICE void build_codes(DeflateShared *shared, int thread) {
    if (thread == 0)
        build_code(&shared->literals, MAX_SYMBOLS);
    if (thread == DEFLATE_THREADS - 1)
        build_code(&shared->distances, DISTANCE_SYMBOLS);
}

/* At most 48 bits. */
typedef struct {
    uint64_t value;
    int count;
} Bits;

HOST_DEVICE void append_coded(Bits *bits, const Huffman *code, Coded coded) {
    bits->value |= ((uint64_t)coded.extra << code->bits[coded.symbol] | code->codes[coded.symbol]) << bits->count;
    bits->count += code->bits[coded.symbol] + coded.extra_bits;
}

HOST_DEVICE Bits token_bits(const DeflateShared *shared, uint32_t token) {
    Bits bits = {0, 0};
    append_coded(&bits, &shared->literals, code_length(token));
    if (token_length(token))
        append_coded(&bits, &shared->distances, code_distance(token));
    return bits;
}

HOST_DEVICE void measure_slice(const DeflateBlock *block, DeflateShared *shared, int thread) {
    int bits = 0;
    for (int i = 0; i < shared->token_counts[thread]; i++)
        bits += token_bits(shared, block->tokens[slice_start(block, thread) + i]).count;
    shared->first_bits[thread + 1] = bits;
}

HOST_DEVICE void place_slices(DeflateShared *shared) {
    shared->first_bits[0] = HEADER_BITS;
    for (int i = 0; i < DEFLATE_THREADS; i++)
        shared->first_bits[i + 1] += shared->first_bits[i];
}

/* In bytes; 0 when the block doesn't shrink, and then nothing is written. */
HOST_DEVICE int deflated_size(const DeflateBlock *block, const DeflateShared *shared) {
    int size = (shared->first_bits[DEFLATE_THREADS] + shared->literals.bits[END_OF_BLOCK] + 7) / 8;
    return size < block->size ? size : 0;
}

HOST_DEVICE void write_bits(const DeflateBlock *block, int at, uint64_t value) {
    uint64_t spilled = value >> 1 >> (63 - at % 64);
    set_bits(&block->output[at / 64], value << at % 64);
    if (spilled)
        set_bits(&block->output[at / 64 + 1], spilled);
}

/* A last, dynamic block with every symbol listed. Of the 19 code-length symbols, the three that repeat come first in
 * the header, and go unused. */
HOST_DEVICE void write_header(const DeflateBlock *block, const DeflateShared *shared, int thread) {
    if (thread == 0) {
        write_bits(block, 0, 1 | 2 << 1 | (MAX_SYMBOLS - 257) << 3 | (DISTANCE_SYMBOLS - 1) << 8 | (19 - 4) << 13);
        write_bits(block, shared->first_bits[DEFLATE_THREADS], shared->literals.codes[END_OF_BLOCK]);
    }
    if (thread >= 3 && thread < 19)
        write_bits(block, 17 + 3 * thread, LENGTH_CODE_BITS);
    for (int i = thread; i < MAX_SYMBOLS + DISTANCE_SYMBOLS; i += DEFLATE_THREADS) {
        int bits = i < MAX_SYMBOLS ? shared->literals.bits[i] : shared->distances.bits[i - MAX_SYMBOLS];
        write_bits(block, 17 + 19 * 3 + i * LENGTH_CODE_BITS, reversed_code((uint32_t)bits, LENGTH_CODE_BITS));
    }
}

HOST_DEVICE void write_slice(const DeflateBlock *block, const DeflateShared *shared, int thread) {
    for (int i = 0, at = shared->first_bits[thread]; i < shared->token_counts[thread]; i++) {
        Bits bits = token_bits(shared, block->tokens[slice_start(block, thread) + i]);
        write_bits(block, at, bits.value);
        at += bits.count;
    }
}

/* Every thread does `step`, and none goes on until all have. */
#ifdef __CUDA_ARCH__
#define ALL_THREADS(step)                                                                                              \
    do {                                                                                                               \
        const int thread = (int)threadIdx.x;                                                                           \
        step;                                                                                                          \
        __syncthreads();                                                                                               \
    } while (0)
#else
#define ALL_THREADS(step)                                                                                              \
    for (int thread = 0; thread < DEFLATE_THREADS; thread++)                                                           \
    step
#endif

/* Returns deflated_size. */
HOST_DEVICE int deflate_in_parallel(const DeflateBlock *block, DeflateShared *shared) {
    ALL_THREADS(clear_shared(block, shared, thread));
    for (int round = 0; round < block->size; round += DEFLATE_THREADS) {
        ALL_THREADS(look_up_position(block, shared, round + thread));
        ALL_THREADS(record_position(block, shared, round + thread));
    }
    ALL_THREADS(cut_slice(block, shared, thread));
    ALL_THREADS(rank_symbols(shared, thread));
    ALL_THREADS(build_codes(shared, thread));
    ALL_THREADS(measure_slice(block, shared, thread));
    ALL_THREADS(thread == 0 ? place_slices(shared) : (void)0);
    int size = deflated_size(block, shared);
    if (size > 0) {
        ALL_THREADS(write_header(block, shared, thread));
        ALL_THREADS(write_slice(block, shared, thread));
    }
    return size;
}
