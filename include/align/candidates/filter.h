/* The filter for diagonals that no seed found: those on which a short piece of the read matches exactly. */
#pragma once
#include <assert.h>

#include "align/reads/strand.h"

enum { FILTER_DIAGONALS = 64 - FILTER_PIECE + 1 }; /* those whose piece lies within one word of the reference */

/* A piece is tried on several words in a row, to share the cost of fetching it: as many as stay in a GPU thread's
 * registers, or as fill the CPU's vectors. Their diagonals take a word fewer. */
#ifdef __CUDA_ARCH__
enum { TRIED_WORDS = 6 };
#else
enum { TRIED_WORDS = 12 };
#endif
enum { FILTER_WORDS = TRIED_WORDS - 1 };
static_assert(FILTER_WORDS * FILTER_DIAGONALS + MAX_READ_LENGTH + 128 <= REFERENCE_MARGIN,
              "the last word is in the margin");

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

/* Words of the reference that start FILTER_DIAGONALS apart. */
typedef struct {
    uint64_t low[TRIED_WORDS], high[TRIED_WORDS];
    int64_t next; /* where the one after them starts */
} FilterWindow;

HOST_DEVICE void fetch_word(const Context *context, const Strand *strand, FilterWindow *window, int word) {
    BaseWord bases = converted_from(strand, context->reference.words, window->next);
    window->low[word] = bases.low, window->high[word] = bases.high;
    window->next += FILTER_DIAGONALS;
}

HOST_DEVICE void slide_window(const Context *context, const Strand *strand, FilterWindow *window) {
    UNROLLED
    for (int word = 1; word < TRIED_WORDS; word++)
        window->low[word - 1] = window->low[word], window->high[word - 1] = window->high[word];
    fetch_word(context, strand, window, TRIED_WORDS - 1);
}

/* As piece_diagonals, for any piece, and for up to `count` diagonals, as many as fit FILTER_WORDS words. Returns how
 * many pass. A piece's matches in one word of the window are the low diagonals of that word, and the high ones of the
 * word before. */
HOST_DEVICE int filter_diagonals(const Context *context, const Strand *strand, int64_t first, int count,
                                 uint64_t passed[FILTER_WORDS]) {
    if (count <= 0)
        return 0;
    const Pieces pieces = pieces_of(strand);
    FilterWindow window;
    uint64_t low_part[TRIED_WORDS] = {0}, high_part[TRIED_WORDS] = {0};
    window.next = first;
    UNROLLED
    for (int word = 0; word < TRIED_WORDS; word++)
        fetch_word(context, strand, &window, word);
    NOT_UNROLLED
    for (int piece = 0, slid = 0; piece < pieces.count; piece++) {
        int offset = piece_offset(pieces, piece);
        NOT_UNROLLED
        for (; offset - slid >= FILTER_DIAGONALS; slid += FILTER_DIAGONALS)
            slide_window(context, strand, &window);
        BaseWord read = converted_from(strand, strand->words, offset);
        for (int word = 0; word < TRIED_WORDS; word++) {
            uint64_t matches = piece_matches(read, window.low[word], window.high[word]);
            low_part[word] |= matches >> (offset - slid);
            high_part[word] |= matches << (FILTER_DIAGONALS - (offset - slid));
        }
    }
    int total = 0;
    UNROLLED
    for (int word = 0; word < FILTER_WORDS; word++) {
        uint64_t wanted = low_bits(min_int(FILTER_DIAGONALS, count - word * FILTER_DIAGONALS));
        total += popcount64(passed[word] = (low_part[word] | high_part[word + 1]) & wanted);
    }
    return total;
}
