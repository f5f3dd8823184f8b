/*
 * Decodes many stretches of one deflate block at once, each in a SIMD lane. All but the first start at an arbitrary
 * bit, and so give wrong tokens at first. But a Huffman decoder soon happens to end a token where a true one ends, and
 * from there on it is right.
 */
#pragma once
#include <stdalign.h>

#include "support/stream/huffman.h"
#include "support/stream/tokens.h"

enum {
    CODE_LANES = 32,       /* several vectors, to hide the time that a gather takes */
    MIN_LANE_BITS = 512,   /* with fewer, most would pass before the lane is right */
    MAX_LANE_BITS = 8192,  /* so that a round covers one of zlib's blocks */
    MAX_LANE_STEPS = 1536, /* a step is a token, and FASTQ's take 8 to 15 bits on average */
    STEPS_AT_ONCE = 8,
    LANE_PADDING = 16, /* keeps the lanes in different sets of the cache */
};

typedef struct CodeLanes {
    /* Where each step starts, and the last ends. A lane stays at the block's end, or at an invalid token. */
    alignas(64) uint32_t bits[MAX_LANE_STEPS + 1][CODE_LANES];
    Token tokens[CODE_LANES][MAX_LANE_STEPS + LANE_PADDING];
    uint32_t steps;
    bool is_wide; /* AVX-512 is used; it may be cleared */
} CodeLanes;

void code_lanes_init(CodeLanes *lanes);

/* Starts a lane every `lane_bits` from `start` on, and runs until each has reached the next. Tokens that start at the
 * bit `limit` or later mean nothing. False, with nothing done, on a CPU that lacks the vectors. */
bool code_lanes_run(CodeLanes *lanes, const HuffmanTables *tables, const uint8_t *bytes, uint32_t start,
                    uint32_t lane_bits, uint32_t limit);

/* For code_lanes_run: starts at `bits[0]`, and fills the rows after it. No lane passes the bit `farthest`. */
typedef void CodeLaneStepper(const HuffmanTables *tables, const uint8_t *bytes, uint32_t farthest,
                             uint32_t bits[][CODE_LANES], Token tokens[STEPS_AT_ONCE][CODE_LANES]);
CodeLaneStepper code_lanes_step_avx2, code_lanes_step_avx512;

/* Copies the lane's tokens from step `first` up to `end`, and up to 8 more. Returns the size of their text. */
size_t code_lane_copy(const CodeLanes *lanes, int lane, uint32_t first, uint32_t end, Token *tokens);
