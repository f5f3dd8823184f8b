/* Finding a known adapter, or a run of G, at a read's 3' end. Evidence is in bits: a matching base tells two. */
#pragma once
#include "align/reads/strand.h"

enum {
    MATCH_BITS = 2,
    MISMATCH_BITS = 4,       /* against; about one sequencing error in twenty bases, as at a bad read's end */
    ADAPTER_OPENING = 8,     /* a start is scored when at most one of this many bases differs */
    INNER_ADAPTER_BITS = 26, /* the 13 bases that all TruSeq adapters share */
    EARLY_ADAPTER_BITS = 32, /* a mistake is dearer when what is left may not map, as nothing then undoes it, */
    EARLY_ADAPTER_END = 40,  /* which is so up to about this many bases */
    MIN_POLY_G = 10,         /* a shorter run costs the search nothing */
    POLY_G_MISMATCH = 3,     /* what another letter in the run costs, in G's, */
    POLY_G_DROP = 9,         /* and how far the run's score may fall before it has ended */
};

/* A read's forward strand. */
typedef struct {
    const BaseWord *words;
    int length;
} PackedRead;

typedef struct {
    int best;  /* of any first part of the adapter */
    int whole; /* to the end of the adapter or of the read */
} AdapterBits;

/* `start` lies within the read. */
HOST_DEVICE AdapterBits adapter_bits(Adapter adapter, PackedRead read, int start) {
    BaseWord bases = {adapter.low, adapter.high, 0};
    int count = min_int(adapter.length, read.length - start), lost = 0, best = 0;
    for (uint64_t differs = differing_bases(bases_from(read.words, start), bases) & low_bits(count); differs;
         differs &= differs - 1) {
        best = max_int(best, lowest_bit(differs) * MATCH_BITS - lost);
        lost += MATCH_BITS + MISMATCH_BITS;
    }
    AdapterBits bits = {max_int(best, count * MATCH_BITS - lost), count * MATCH_BITS - lost};
    return bits;
}

/* How much the read's bases from `start` on look like any of the adapters. */
HOST_DEVICE int best_adapter_bits(const Trimming *trimming, PackedRead read, int start) {
    int best = 0;
    for (int i = 0; i < trimming->adapter_count && start < read.length; i++)
        best = max_int(best, adapter_bits(trimming->adapters[i], read, start).best);
    return best;
}

/* A bit for each of the 64 starts in `word` where the adapter may open. An N fits, as do bases past the end. */
HOST_DEVICE uint64_t opening_starts(Adapter adapter, BaseWord word, BaseWord next) {
    uint64_t once = 0, twice = 0;
    for (int i = 0; i < ADAPTER_OPENING; i++) {
        uint64_t low = -(uint64_t)(adapter.low >> i & 1), high = -(uint64_t)(adapter.high >> i & 1);
        uint64_t differs = join_words(((word.low ^ low) | (word.high ^ high)) & ~word.ambiguous,
                                      ((next.low ^ low) | (next.high ^ high)) & ~next.ambiguous, i);
        twice |= once & differs;
        once |= differs;
    }
    return ~twice;
}

HOST_DEVICE bool open_alike(Adapter a, Adapter b) {
    return (((a.low ^ b.low) | (a.high ^ b.high)) & low_bits(ADAPTER_OPENING)) == 0;
}

/* The same for any adapter, in the 64 bases from `offset` on. */
HOST_DEVICE uint64_t adapter_starts(const Trimming *trimming, PackedRead read, int offset) {
    const BaseWord none = {0, 0, UINT64_MAX};
    BaseWord word = read.words[offset / 64], next = offset + 64 < read.length ? read.words[offset / 64 + 1] : none;
    uint64_t starts = 0;
    for (int i = 0; i < trimming->adapter_count; i++)
        if (i == 0 || !open_alike(trimming->adapters[i], trimming->adapters[i - 1]))
            starts |= opening_starts(trimming->adapters[i], word, next);
    return starts & low_bits(read.length - trimming->min_adapter_bases + 1 - offset);
}

HOST_DEVICE bool adapter_starts_at(const Trimming *trimming, PackedRead read, int start) {
    int enough = start < EARLY_ADAPTER_END ? EARLY_ADAPTER_BITS : INNER_ADAPTER_BITS;
    for (int i = 0; i < trimming->adapter_count; i++) {
        Adapter adapter = trimming->adapters[i];
        AdapterBits bits = adapter_bits(adapter, read, start);
        bool is_cut_off = start + adapter.length >= read.length;
        if (bits.best >= min_int(enough, adapter.length * MATCH_BITS) ||
            (is_cut_off && bits.whole >= max_int(trimming->min_adapter_bases * MATCH_BITS, read.length - start)))
            return true;
    }
    return false;
}

/* The bases before the first adapter: all, when there is none. */
HOST_DEVICE int length_before_adapter(const Trimming *trimming, PackedRead read) {
    for (int offset = 0; offset < read.length; offset += 64)
        for (uint64_t starts = adapter_starts(trimming, read, offset); starts; starts &= starts - 1)
            if (adapter_starts_at(trimming, read, offset + lowest_bit(starts)))
                return offset + lowest_bit(starts);
    return read.length;
}

/* The length of the run of G that a two-colour sequencer calls once the signal is gone, or 0. `reverse` is the read's
 * reverse strand, which opens with as many C. */
HOST_DEVICE int poly_g_length(const BaseWord *reverse, int length) {
    int best = 0, best_run = 0, lost = 0;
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
