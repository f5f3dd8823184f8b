/* The filter for diagonals that no seed found: those on which a short piece of the read matches exactly. */
#pragma once
#include "align/reads/strand.h"

enum { FILTER_DIAGONALS = 64 - FILTER_PIECE + 1 }; /* those whose piece lies within one word of the reference */

/* A piece is tried on several words in a row, to share the cost of fetching it. The CPU takes a vector of them at once.
 */
enum { FILTER_WORDS = 20 };
#ifdef __CUDA_ARCH__
enum { FILTER_LANES = 1 };
#else
enum { FILTER_LANES = 4 };
#endif

/* A read's pieces, from its first bases to its last. */
typedef struct {
    int count, last_offset;
} Pieces;

HOST_DEVICE Pieces pieces_of(const Strand *strand) {
    Pieces pieces = {min_int(FILTER_PIECES, strand->length / FILTER_PIECE), strand->length - FILTER_PIECE};
    return pieces;
}

HOST_DEVICE int piece_offset(Pieces pieces, int piece) {
    return piece * pieces.last_offset / max_int(1, pieces.count - 1);
}

/* One of a word's low bits, 64 times. Made of equal halves, it takes one register of a GPU. */
HOST_DEVICE uint64_t repeat_bit(uint64_t word, int bit) {
    uint32_t half = (uint32_t)((int32_t)((uint32_t)word << (31 - bit)) >> 31);
    return (uint64_t)half << 32 | half;
}

/* A bit for each base of `reference` from which on the piece that begins `read` matches. */
HOST_DEVICE uint64_t piece_matches(BaseWord read, uint64_t reference_low, uint64_t reference_high) {
    uint64_t differs = 0;
    UNROLLED
    for (int i = 0; i < FILTER_PIECE; i++)
        differs |= ((reference_low ^ repeat_bit(read.low, i)) | (reference_high ^ repeat_bit(read.high, i))) >> i;
    return ~differs & low_bits(FILTER_DIAGONALS);
}

HOST_DEVICE BaseWord converted_from(const Strand *strand, const BaseWord *words, int64_t position) {
    return converted_word(strand->conversion, bases_from(words, position));
}

/* A bit for each diagonal from `first` on where the piece at `offset` matches. */
HOST_DEVICE uint64_t piece_diagonals(const Context *context, const Strand *strand, int offset, int64_t first) {
    BaseWord reference = converted_from(strand, context->reference.words, first + offset);
    return piece_matches(converted_from(strand, strand->words, offset), reference.low, reference.high);
}

/* The same for any piece, and for `count` diagonals, which fit FILTER_WORDS words. Returns how many pass. */
HOST_DEVICE int filter_diagonals(const Context *context, const Strand *strand, int64_t first, int count,
                                 uint64_t passed[FILTER_WORDS]) {
    const Pieces pieces = pieces_of(strand);
    int words = (count + FILTER_DIAGONALS - 1) / FILTER_DIAGONALS, total = 0;
    for (int word = 0; word < words || word % FILTER_LANES; word++)
        passed[word] = 0;
    const BaseWord *window = context->reference.words + (first >> 6);
    NOT_UNROLLED
    for (int piece = 0; piece < pieces.count; piece++) {
        int offset = piece_offset(pieces, piece);
        BaseWord read = converted_from(strand, strand->words, offset);
        NOT_UNROLLED
        for (int word = 0; word < words; word += FILTER_LANES) { /* the margin has room for the last lanes */
            uint64_t low[FILTER_LANES], high[FILTER_LANES];
            UNROLLED
            for (int lane = 0; lane < FILTER_LANES; lane++) {
                uint32_t from = (uint32_t)((int)(first & 63) + offset + (word + lane) * FILTER_DIAGONALS);
                BaseWord reference = converted_from(strand, window, from);
                low[lane] = reference.low, high[lane] = reference.high;
            }
            for (int lane = 0; lane < FILTER_LANES; lane++)
                passed[word + lane] |= piece_matches(read, low[lane], high[lane]);
        }
    }
    NOT_UNROLLED
    for (int word = 0; word < words; word++)
        total += popcount64(passed[word] &= low_bits(count - word * FILTER_DIAGONALS));
    return total;
}
