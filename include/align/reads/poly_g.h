/* The run of G that a two-colour sequencer calls once the signal is gone. */
#pragma once
#include "align/reads/strand.h"

enum {
    MIN_POLY_G = 10,     /* a shorter run costs the search nothing */
    POLY_G_MISMATCH = 3, /* what another letter in the run costs, in G's, */
    POLY_G_DROP = 9,     /* and how far the run's score may fall before it has ended */
};

/* The length of the run that ends the read, or 0. The read's reverse strand opens with as many C. */
HOST_DEVICE int poly_g_length(const Context *context, uint32_t read) {
    const BaseWord *reverse = strand_words(context, read, true);
    int length = read_length(context, read), best = 0, best_run = 0, lost = 0;
    for (int offset = 0; offset <= length; offset += 64) {
        const BaseWord run = {UINT64_MAX, 0, 0};
        uint64_t others = offset < length ? differing_bases(reverse[offset / 64], run) : 1;
        for (; others; others &= others - 1) {
            int at = offset + lowest_bit(others);
            if (at - lost > best)
                best = at - lost, best_run = at;
            lost += 1 + POLY_G_MISMATCH;
            if (at == length || at + 1 - lost <= best - POLY_G_DROP)
                return best >= MIN_POLY_G ? best_run : 0;
        }
    }
    return 0;
}

/* How many of the read's bases from `begin` up to `end` are A, C or T. */
HOST_DEVICE int bases_besides_g(const Context *context, uint32_t read, int begin, int end) {
    int count = 0;
    for (int at = begin; at < end; at += 64) {
        BaseWord bases = bases_from(strand_words(context, read, false), at);
        count += popcount64((bases.low | ~bases.high) & ~bases.ambiguous & low_bits(end - at));
    }
    return count;
}
