/* Finding an insert that is shorter than the reads, from the mates' overlap: each then opens with the reverse
 * complement of the other's opening. So do mates in a tandem repeat, and outward mates that overlap, whose tails are
 * genome. Adapter in the tails tells them apart; without it, the overlap must be the only one, in an inward library. */
#pragma once
#include "align/reads/strand.h"

enum {
    PROBE_BASES = 32,           /* an overlap is sought by one bit of each of a mate's first bases, */
    PROBE_MISMATCHES = 6,       /* which lets one wrong insert size in 4,000 through */
    SHORT_PROBE_MISMATCHES = 2, /* the same, by the first MIN_BARE_OVERLAP bases */
    SURE_ADAPTER_BITS = 24,     /* of both tails together */
    MIN_BARE_OVERLAP = 20,      /* a shorter one is sought only where a mate shows its adapter, */
    DIMER_BITS = 12,            /* and needs this much from the overlap and the other mate's adapter */
    LOOSE_OVERLAP_DIVISOR = 4,  /* beside adapter, a quarter of the overlap may differ; */
    BARE_OVERLAP_DIVISOR = 12,  /* without, less than between most copies of a repeat */
    RIVAL_OVERLAP_DIVISOR = 6,  /* another overlap this good shows a repeat, */
    MIN_RIVAL_OVERLAP = 16,     /* if it has this many bases */
};

typedef struct {
    PackedRead shorter, longer;
    const BaseWord *longer_reverse;
    int shorter_skip, longer_skip; /* from the insert's end to the adapter: what was removed from the other's start */
} Mates;

HOST_DEVICE PackedRead packed_read(const Context *context, uint32_t read) {
    PackedRead packed = {strand_words(context, read, false), read_length(context, read)};
    return packed;
}

HOST_DEVICE Mates mates_of(const Context *context, uint32_t first) {
    const int *removed = context->settings.trimming.removed;
    uint32_t longer = read_length(context, first + 1) >= read_length(context, first);
    Mates mates = {packed_read(context, first + !longer), packed_read(context, first + longer),
                   strand_words(context, first + longer, true), removed[longer], removed[!longer]};
    return mates;
}

typedef struct {
    int bases, mismatches;
} Overlap;

typedef struct {
    int insert; /* -1 for none */
    int bits;   /* of the overlap and the adapters together */
    int adapter_bits;
    bool mates_agree; /* each opens its tail with adapter. One that has an indel doesn't, at the other's insert */
    Overlap overlap;
} ReadThrough;

HOST_DEVICE ReadThrough no_read_through(void) {
    ReadThrough none = {-1, 0, 0, false, {0, 0}};
    return none;
}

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

HOST_DEVICE void try_insert(const AdapterList *adapters, const Mates *mates, int insert, ReadThrough *best) {
    Overlap overlap = overlap_at(mates, insert);
    if (overlap.mismatches * LOOSE_OVERLAP_DIVISOR > overlap.bases)
        return;
    int one = likeliest_adapter(adapters, mates->shorter, insert + mates->shorter_skip).bits;
    int other = likeliest_adapter(adapters, mates->longer, insert + mates->longer_skip).bits;
    int shared = overlap.bases * MATCH_BITS - overlap.mismatches * (MATCH_BITS + MISMATCH_BITS);
    bool agree = one >= min_int(DIMER_BITS, (mates->shorter.length - insert - mates->shorter_skip) * MATCH_BITS) &&
                 other >= min_int(DIMER_BITS, (mates->longer.length - insert - mates->longer_skip) * MATCH_BITS);
    ReadThrough found = {insert, one + other + shared, one + other, agree, overlap};
    if (found.bits > best->bits && shared + min_int(one, other) >= DIMER_BITS)
        *best = found;
}

/* The likeliest insert from MIN_BARE_OVERLAP up to the longer mate's length. The shorter has PROBE_BASES or more. */
HOST_DEVICE ReadThrough likeliest_read_through(const AdapterList *adapters, const Mates *mates) {
    ReadThrough best = no_read_through();
    uint32_t probe = (uint32_t)mates->shorter.words[0].low, compared = UINT32_MAX;
    int most = PROBE_MISMATCHES;
    for (int insert = mates->longer.length - 1; insert >= MIN_BARE_OVERLAP;) {
        int last = max_int(PROBE_BASES, insert - PROBE_BASES + 1);
        if (insert < PROBE_BASES)
            last = MIN_BARE_OVERLAP, compared = (1U << MIN_BARE_OVERLAP) - 1, most = SHORT_PROBE_MISMATCHES;
        uint64_t window = bases_from(mates->longer_reverse, mates->longer.length - insert).low;
        for (; insert >= last; insert--, window >>= 1)
            if (popcount64(((uint32_t)window ^ probe) & compared) <= most)
                try_insert(adapters, mates, insert, &best);
    }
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
