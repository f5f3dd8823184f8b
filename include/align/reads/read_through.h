/* Finding an insert that is shorter than the reads, from the mates' overlap: each then opens with the reverse
 * complement of the other's opening. So do mates in a tandem repeat, and outward mates that overlap, whose tails are
 * genome. Adapter in the tails tells them apart; without it, the overlap must be the only one, in an inward library. */
#pragma once
#include "align/reads/adapters.h"

enum {
    PROBE_BASES = 32,          /* an overlap is sought by one bit of each of a mate's first bases, */
    PROBE_MISMATCHES = 6,      /* which lets one wrong insert size in 4,000 through */
    SURE_ADAPTER_BITS = 24,    /* of both tails together */
    DIMER_MATE_BITS = 12,      /* of each tail, when the overlap is shorter than the probe */
    LOOSE_OVERLAP_DIVISOR = 4, /* beside adapter, a quarter of the overlap may differ; */
    BARE_OVERLAP_DIVISOR = 12, /* without, less than between most copies of a repeat */
    RIVAL_OVERLAP_DIVISOR = 6, /* another overlap this good shows a repeat, */
    MIN_RIVAL_OVERLAP = 16,    /* if it has this many bases */
};

typedef struct {
    PackedRead shorter, longer;
    const BaseWord *longer_reverse;
} Mates;

typedef struct {
    int bases, mismatches;
} Overlap;

typedef struct {
    int insert; /* -1 for none */
    int bits;   /* of the overlap and the adapters together */
    int adapter_bits;
    Overlap overlap;
} ReadThrough;

/* What the mates share if their insert has this size. Stops counting once too many bases differ for any use. */
HOST_DEVICE Overlap overlap_at(const Mates *mates, int insert) {
    int shift = mates->longer.length - insert, begin = max_int(0, -shift), end = min_int(insert, mates->shorter.length);
    Overlap overlap = {end - begin, 0};
    for (int at = begin; at < end && overlap.mismatches * LOOSE_OVERLAP_DIVISOR <= overlap.bases; at += 64)
        overlap.mismatches += popcount64(
            differing_bases(bases_from(mates->shorter.words, at), bases_from(mates->longer_reverse, at + shift)) &
            low_bits(end - at));
    return overlap;
}

HOST_DEVICE void try_insert(const Trimming *trimming, const Mates *mates, int insert, ReadThrough *best) {
    Overlap overlap = overlap_at(mates, insert);
    if (overlap.mismatches * LOOSE_OVERLAP_DIVISOR > overlap.bases)
        return;
    int one = best_adapter_bits(trimming, mates->shorter, insert);
    int other = best_adapter_bits(trimming, mates->longer, insert);
    ReadThrough found = {insert,
                         one + other + overlap.bases * MATCH_BITS - overlap.mismatches * (MATCH_BITS + MISMATCH_BITS),
                         one + other, overlap};
    if (found.bits > best->bits && (insert >= PROBE_BASES || min_int(one, other) >= DIMER_MATE_BITS))
        *best = found;
}

/* The likeliest insert below the longer mate's length. The shorter has PROBE_BASES or more. */
HOST_DEVICE ReadThrough likeliest_read_through(const Trimming *trimming, const Mates *mates) {
    ReadThrough best = {-1, 0, 0, {0, 0}};
    uint32_t probe = (uint32_t)mates->shorter.words[0].low;
    int length = mates->longer.length, last = length - PROBE_BASES;
    for (int offset = 0; offset <= last; offset += PROBE_BASES) {
        uint64_t window = bases_from(mates->longer_reverse, offset).low;
        for (int shift = offset, end = min_int(last + 1, offset + PROBE_BASES); shift < end; shift++, window >>= 1)
            if (popcount64((uint32_t)window ^ probe) <= PROBE_MISMATCHES && shift > 0)
                try_insert(trimming, mates, length - shift, &best);
    }
    for (uint64_t starts = adapter_starts(trimming, mates->shorter, 0) & low_bits(PROBE_BASES); starts;
         starts &= starts - 1)
        try_insert(trimming, mates, lowest_bit(starts), &best);
    return best;
}

HOST_DEVICE bool has_rival_overlap(const Mates *mates, int found) {
    int longest = mates->shorter.length + mates->longer.length - MIN_RIVAL_OVERLAP;
    for (int insert = MIN_RIVAL_OVERLAP; insert <= longest; insert++) {
        Overlap overlap = overlap_at(mates, insert);
        if (insert != found && overlap.mismatches * RIVAL_OVERLAP_DIVISOR <= overlap.bases)
            return true;
    }
    return false;
}

/* What the bases past the insert are. */
HOST_DEVICE TailKind read_through_kind(const Mates *mates, const ReadThrough *found, bool inward) {
    if (found->insert < 0)
        return TAIL_NONE;
    if (found->adapter_bits >= SURE_ADAPTER_BITS)
        return TAIL_READ_THROUGH;
    if (!inward || found->overlap.mismatches * BARE_OVERLAP_DIVISOR > found->overlap.bases ||
        has_rival_overlap(mates, found->insert))
        return TAIL_NONE;
    int tails = mates->longer.length - found->insert + max_int(0, mates->shorter.length - found->insert);
    bool in_both = mates->shorter.length > found->insert;
    return in_both && found->adapter_bits == tails * MATCH_BITS ? TAIL_READ_THROUGH : TAIL_OVERHANG;
}
