/* Runs of one base at a read's end: poly-A, and the G's that a two-colour sequencer calls once the signal is gone. */
#pragma once
#include "align/reads/strand.h"

enum {
    MIN_POLY_G = 10,      /* a shorter run costs the search nothing */
    END_RUN_MISMATCH = 3, /* what another letter in a run costs, in bases of the run, */
    END_RUN_DROP = 9,     /* and how far the run's score may fall before it has ended */
};

/* The length of the run of `base` that opens a strand, or 0 when it scores under `least`. */
HOST_DEVICE int opening_run(const BaseWord *strand, int length, int base, int least) {
    const BaseWord run = {base & 1 ? UINT64_MAX : 0, base & 2 ? UINT64_MAX : 0, 0};
    int best = 0, best_run = 0, lost = 0;
    for (int offset = 0; offset <= length; offset += 64) {
        uint64_t others = offset < length ? differing_bases(strand[offset / 64], run) : 1;
        for (; others; others &= others - 1) {
            int at = offset + lowest_bit(others);
            if (at - lost > best)
                best = at - lost, best_run = at;
            lost += 1 + END_RUN_MISMATCH;
            if (at == length || at + 1 - lost <= best - END_RUN_DROP)
                return best >= least ? best_run : 0;
        }
    }
    return 0;
}

/* The run of G that ends the read, with which its reverse strand opens as C. */
HOST_DEVICE int poly_g_length(const Context *context, uint32_t read) {
    return opening_run(strand_words(context, read, true), read_length(context, read), BASE_C, MIN_POLY_G);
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
