/* Choosing between literals and matches by what they cost in bits. Short matches in qualities and bases often lose.
 *
 * Each thread goes backwards through its slice, and finds the cheapest way from each position to the slice's end. It
 * carries one match along for as long as that grows backwards, which finds most of what a deeper search would. */
#pragma once
#include "output/deflate/matches.h"
#include "output/deflate/symbols.h"

enum {
    COST_OF_BIT = 8,
    GUESSED_BITS = 6, /* of every symbol, until a trial has counted them */
    TRIAL_BYTES = 32, /* of each slice */
    ROWS_AT_ONCE = 8, /* loaded before the first is used */
    SLICE_ROWS = 320, /* at least SLICE_BYTES + MAX_FOUND_LENGTH, and a multiple of ROWS_AT_ONCE */
};

/* With the extra bits. */
typedef struct {
    uint16_t literals[256], lengths[MAX_MATCH + 1], distances[DISTANCE_SYMBOLS];
} Costs;

/* From each thread's latest positions to its slice's end. */
typedef struct {
    uint16_t to_end[MAX_FOUND_LENGTH][DEFLATE_THREADS];
} PathCosts;

/* A column for each slice, so that a warp reads and writes whole rows. First each position's best Match, then its
 * Token. */
typedef struct {
    uint32_t rows[SLICE_ROWS][DEFLATE_THREADS];
} Choices;

typedef struct {
    int start, size;
} Slice;

/* A slice starts where a match ends, rather than cut it in two. */
HOST_DEVICE int slice_start(DeflateInput input, const Match *matches, int thread) {
    int at = thread * SLICE_BYTES;
    return at >= input.size ? input.size : at == 0 ? 0 : at + match_length(matches[at]);
}

HOST_DEVICE Slice find_slice(DeflateInput input, const Match *matches, int thread, int max_size) {
    int start = slice_start(input, matches, thread);
    Slice slice = {start, min_int(max_size, slice_start(input, matches, thread + 1) - start)};
    return slice;
}

/* In units of cost, and straight between powers of two. */
HOST_DEVICE int rough_log2(uint32_t value) {
    int whole = highest_bit(value);
    return (whole - 1) * COST_OF_BIT + (int)(value * COST_OF_BIT >> whole);
}

/* Without counts, a guess. A symbol that was never seen counts as half. */
HOST_DEVICE int symbol_cost(const uint32_t *counts, uint32_t total, int symbol) {
    return counts ? max_int(COST_OF_BIT, rough_log2(2 * total + 2) - rough_log2(2 * counts[symbol] + 1))
                  : GUESSED_BITS * COST_OF_BIT;
}

HOST_DEVICE uint32_t total_count(const uint32_t *counts, int size) {
    uint32_t total = 0;
    for (int i = 0; counts && i < size; i++)
        total += counts[i];
    return total;
}

HOST_DEVICE void set_costs(Costs *costs, const uint32_t *literals, const uint32_t *distances, int thread) {
    uint32_t total = total_count(literals, LITERAL_SYMBOLS);
    int symbol = code_length(MIN_MATCH + thread).symbol;
    costs->literals[thread] = (uint16_t)symbol_cost(literals, total, thread);
    costs->lengths[MIN_MATCH + thread] =
        (uint16_t)(symbol_cost(literals, total, symbol) + literal_extra_bits(symbol) * COST_OF_BIT);
    if (thread < DISTANCE_SYMBOLS)
        costs->distances[thread] = (uint16_t)(symbol_cost(distances, total_count(distances, DISTANCE_SYMBOLS), thread) +
                                              distance_extra_bits(thread) * COST_OF_BIT);
}

/* The match that a thread carries backwards. */
typedef struct {
    int length, distance;
    int cost; /* of its distance, and of all that follows it */
} Carried;

HOST_DEVICE void parse_slice(DeflateInput input, const Match *matches, Slice slice, const Costs *costs,
                             PathCosts *paths, Choices *choices, int thread) {
    Carried carried = {0, 1, 0};
    int cost = 0;
    Match next = slice.size ? matches[slice.start + slice.size - 1] : 0;
    paths->to_end[slice.size % MAX_FOUND_LENGTH][thread] = 0;
    for (int row = warp_maximum(slice.size) - 1; row >= 0; row--) {
        if (row >= slice.size)
            continue;
        const int at = slice.start + row;
        const Match match = next;
        const uint32_t byte = match & 0xff;
        next = matches[max_int(0, at - 1)];
        bool grows = carried.length > 0 && carried.length < MAX_MATCH && at >= carried.distance &&
                     byte_at(input, at - carried.distance) == byte;
        carried.length = grows ? carried.length + 1 : 0;
        Carried own = {min_int(match_length(match), slice.size - row), match_distance(match), 0};
        own.cost = paths->to_end[(row + own.length) & (MAX_FOUND_LENGTH - 1)][thread] +
                   costs->distances[code_distance(own.distance).symbol];
        if (own.length > 0 && (!grows || own.cost < carried.cost))
            carried = own;
        cost += costs->literals[byte];
        bool is_match = carried.length >= MIN_MATCH && carried.cost + costs->lengths[carried.length] < cost;
        cost = is_match ? carried.cost + costs->lengths[carried.length] : cost;
        paths->to_end[row & (MAX_FOUND_LENGTH - 1)][thread] = (uint16_t)cost;
        choices->rows[row][thread] = make_match(is_match ? carried.length : 0, carried.distance, byte);
    }
}

HOST_DEVICE void load_rows(const Choices *choices, int first, int thread, uint32_t *rows) {
    UNROLLED
    for (int i = 0; i < ROWS_AT_ONCE; i++)
        rows[i] = choices->rows[first + i][thread];
}

HOST_DEVICE Token count_choice(Match choice, uint32_t *literals, uint32_t *distances) {
    Token token = NO_DISTANCE | (choice & 0xff);
    if (match_length(choice)) {
        token = match_token(code_length(match_length(choice)), code_distance(match_distance(choice)));
        claim(&distances[token_distance(token).symbol], 1);
    }
    claim(&literals[token_literal(token).symbol], 1);
    return token;
}

/* Follows the cheapest way from the slice's start, and counts its symbols. All other rows get NO_TOKEN, up to a
 * multiple of ROWS_AT_ONCE. */
HOST_DEVICE void make_tokens(Choices *choices, int size, uint32_t *literals, uint32_t *distances, int thread) {
    for (int first = 0, next = 0; first < size; first += ROWS_AT_ONCE) {
        Match rows[ROWS_AT_ONCE];
        load_rows(choices, first, thread, rows);
        UNROLLED
        for (int i = 0; i < ROWS_AT_ONCE; i++) {
            bool is_taken = first + i == next && next < size;
            choices->rows[first + i][thread] = is_taken ? count_choice(rows[i], literals, distances) : (Token)NO_TOKEN;
            next += is_taken ? max_int(1, match_length(rows[i])) : 0;
        }
    }
}
