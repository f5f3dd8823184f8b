/* The 3' adapters, and finding one in a read by its sequence. Evidence is in bits: a matching base tells two. */
#pragma once
#include "index/conversion.h"

/* Two each, for read 1 and read 2: Illumina's TruSeq, Nextera and small RNA adapters, MGI's and Element's. Those that
 * open alike are neighbours, which saves a scan. */
#define COMMON_ADAPTERS                                                                                                \
    "AGATCGGAAGAGCACACGTCTGAACTCCAGTC,AGATCGGAAGAGCGTCGTGTAGGGAAAGAGTG,"                                               \
    "CTGTCTCTTATACACATCTCCGAGCCCACGAG,CTGTCTCTTATACACATCTGACGCTGCCGACG,"                                               \
    "TGGAATTCTCGGGTGCCAAGGAACTCCAGTCA,GATCGTCGGACTGTAGAACTCTGAACGTGTAG,"                                               \
    "AAGTCGGAGGCCAAGCGGTCTTAGGAAGACAA,AAGTCGGATCGTAGCCATGTCGTTCTGTGAGC,"                                               \
    "ATGTCGGAAGGTGTGCAGGCTACCGCTTGTCA,ATGTCGGAAGGTGTCTGGTGAGCCAATCCAGC"

enum { MAX_ADAPTERS = 10, MIN_ADAPTER_LENGTH = 8, MAX_ADAPTER_LENGTH = 32 };

enum {
    MATCH_BITS = 2,
    MISMATCH_BITS = 4,       /* against; about one sequencing error in twenty bases, as at a bad read's end */
    GAP_BITS = 8,            /* against a lost or an added base, a common flaw of an adapter's synthesis */
    ADAPTER_DROP_BITS = 16,  /* a match that has fallen this far has ended */
    ADAPTER_PIECE = 8,       /* a start is scored when at most one of this many bases differs */
    INNER_ADAPTER_BITS = 26, /* the 13 bases that all TruSeq adapters share */
    NEARBY_STARTS = 2,       /* with a gap, one adapter also fits this many bases off */
};

/* An adapter's bases from its first plain one on, packed as a read's are. */
typedef struct {
    uint32_t low, high;
    uint32_t plain;  /* the bases that aren't N */
    uint16_t length; /* to the last of those */
    uint16_t lead;   /* the N's before the first */
} Adapter;

typedef struct {
    int count;
    int min_bases; /* that are taken for an adapter at a read's very end, with no mate to show it */
    Adapter items[MAX_ADAPTERS];
} AdapterList;

/* A read's forward strand. */
typedef struct {
    const BaseWord *words;
    int length;
} PackedRead;

typedef struct {
    int best;  /* of any first part of the adapter */
    int whole; /* to the end of the adapter or of the read */
} AdapterBits;

/* `compared` has a bit for each of the adapter's bases that lies over one of the read's. */
HOST_DEVICE AdapterBits score_adapter(uint32_t compared, uint32_t differs) {
    AdapterBits bits = {0, 0};
    int lost = 0;
    for (differs &= compared; differs; differs &= differs - 1) {
        bits.whole = popcount64(compared & ~differs & (differs - 1)) * MATCH_BITS - lost;
        bits.best = max_int(bits.best, bits.whole);
        if (bits.whole < bits.best - ADAPTER_DROP_BITS)
            return bits;
        lost += MATCH_BITS + MISMATCH_BITS;
    }
    bits.whole = popcount64(compared) * MATCH_BITS - lost;
    bits.best = max_int(bits.best, bits.whole);
    return bits;
}

/* The adapter's bases that differ from those `gap` further on in `bases`. A gap is -1, 0 or 1. */
HOST_DEVICE uint32_t adapter_differences(Adapter adapter, BaseWord bases, int gap) {
    BaseWord own = {adapter.low, adapter.high, 0};
    BaseWord moved = {bases.low << 1 >> (1 + gap), bases.high << 1 >> (1 + gap), bases.ambiguous << 1 >> (1 + gap)};
    return (uint32_t)differing_bases(moved, own) & adapter.plain;
}

typedef struct {
    int start;  /* of the adapter's first plain base; the read's length when there is none */
    int number; /* in the list */
    int bits;
    int gap; /* 1 when the read has a base more within the adapter, and -1 when it lacks one */
} AdapterMatch;

/* The adapter that the read's bases from `start` on look most like, with no gap, however little that is. */
HOST_DEVICE AdapterMatch likeliest_adapter(const AdapterList *adapters, PackedRead read, int start) {
    AdapterMatch match = {start, 0, 0, 0};
    if (start >= read.length)
        return match;
    BaseWord bases = bases_from(read.words, start);
    uint32_t within = (uint32_t)low_bits(read.length - start);
    for (int i = 0; i < adapters->count; i++) {
        uint32_t differs = adapter_differences(adapters->items[i], bases, 0) & within;
        if (2 * popcount64(differs & low_bits(ADAPTER_PIECE)) >= ADAPTER_PIECE)
            continue;
        int bits = score_adapter(adapters->items[i].plain & within, differs).best;
        if (bits > match.bits)
            match.bits = bits, match.number = i;
    }
    return match;
}

/* What a search looks through, and the best match so far. */
typedef struct {
    const AdapterList *adapters;
    PackedRead read;
    int min_bases;
    AdapterMatch found;
} AdapterSearch;

/* Takes the match if it is good enough, and is the first or a better reading of the first. */
HOST_DEVICE void weigh_match(AdapterSearch *search, AdapterMatch match, AdapterBits bits) {
    Adapter adapter = search->adapters->items[match.number];
    int tail = search->read.length - match.start, penalty = match.gap ? GAP_BITS : 0;
    match.bits = bits.best - penalty;
    bool is_enough = match.bits >= min_int(INNER_ADAPTER_BITS, popcount64(adapter.plain) * MATCH_BITS) ||
                     (tail <= adapter.length && bits.whole - penalty >= max_int(search->min_bases * MATCH_BITS, tail));
    int earlier = search->found.start - match.start;
    if (is_enough && (earlier > NEARBY_STARTS || (earlier >= -NEARBY_STARTS && match.bits > search->found.bits)))
        search->found = match;
}

/* Tries the adapter as it is, and with a gap at its first or its second difference. */
HOST_DEVICE void try_adapter(AdapterSearch *search, int number, int start) {
    int tail = search->read.length - start;
    if (start < 0 || tail < search->min_bases || start > search->found.start + NEARBY_STARTS)
        return;
    Adapter adapter = search->adapters->items[number];
    BaseWord bases = bases_from(search->read.words, start);
    uint32_t differs = adapter_differences(adapter, bases, 0) & (uint32_t)low_bits(tail), rest = differs;
    AdapterMatch match = {start, number, 0, 0};
    weigh_match(search, match, score_adapter(adapter.plain & (uint32_t)low_bits(tail), differs));
    for (int tries = 0; tries < 2 && (rest & (rest - 1)); tries++, rest &= rest - 1) {
        uint32_t at = rest & -rest, before = at - 1;
        for (match.gap = -1; match.gap <= 1; match.gap += 2) {
            uint32_t compared = adapter.plain & (uint32_t)low_bits(tail - match.gap) & ~(match.gap < 0 ? at : 0);
            uint32_t after = adapter_differences(adapter, bases, match.gap) & ~before;
            weigh_match(search, match, score_adapter(compared, (differs & before) | after));
        }
    }
}

/* The adapter's ADAPTER_PIECE bases from `from` on. */
HOST_DEVICE uint32_t adapter_piece(Adapter adapter, int from) {
    uint32_t mask = (1U << ADAPTER_PIECE) - 1;
    return (adapter.low >> from & mask) | (adapter.high >> from & mask) << ADAPTER_PIECE |
           (adapter.plain >> from & mask) << 2 * ADAPTER_PIECE;
}

/* A bit for each of the 64 places in `word` where the piece may stand. An N fits, as do bases past the end, but
 * N's alone are no sign of it. */
HOST_DEVICE uint64_t piece_places(uint32_t piece, BaseWord word, BaseWord next) {
    uint64_t once = 0, twice = 0, has_base = 0;
    UNROLLED
    for (int i = 0; i < ADAPTER_PIECE; i++) {
        if (!(piece >> (2 * ADAPTER_PIECE + i) & 1))
            continue;
        uint64_t low = -(uint64_t)(piece >> i & 1), high = -(uint64_t)(piece >> (ADAPTER_PIECE + i) & 1);
        uint64_t is_base = ~join_words(word.ambiguous, next.ambiguous, i);
        uint64_t differs =
            ((join_words(word.low, next.low, i) ^ low) | (join_words(word.high, next.high, i) ^ high)) & is_base;
        has_base |= is_base;
        twice |= once & differs;
        once |= differs;
    }
    return ~twice & has_base;
}

/* Seeks each adapter by its piece at `from`. A gap before that piece moves the adapter's start by a base. */
HOST_DEVICE void scan_for_adapters(AdapterSearch *search, int from) {
    const BaseWord none = {0, 0, UINT64_MAX};
    const PackedRead read = search->read;
    int slack = from > 0, end = read.length - search->min_bases + 1;
    for (int offset = 0; offset < end && search->found.bits == 0; offset += 64) {
        BaseWord word = read.words[offset / 64], next = offset + 64 < read.length ? read.words[offset / 64 + 1] : none;
        uint64_t places = 0;
        uint32_t scanned = 0; /* a piece with no plain base, which is sought nowhere */
        for (int i = 0; i < search->adapters->count; i++) {
            uint32_t piece = adapter_piece(search->adapters->items[i], from);
            if (piece != scanned)
                places = piece ? piece_places(piece, word, next) & low_bits(end - offset) : 0;
            scanned = piece;
            for (uint64_t left = places; left; left &= left - 1)
                for (int off = -slack; off <= slack; off++)
                    try_adapter(search, i, offset + lowest_bit(left) - from + off);
        }
    }
}

/* The first adapter, if it has `min_bases` or more. A `thorough` search finds one whose opening is flawed too. */
HOST_DEVICE AdapterMatch find_adapter(const AdapterList *adapters, PackedRead read, int min_bases, bool thorough) {
    AdapterSearch search = {adapters, read, min_bases, {read.length, 0, 0, 0}};
    NOT_UNROLLED
    for (int from = 0; from <= (thorough ? ADAPTER_PIECE : 0); from += ADAPTER_PIECE)
        scan_for_adapters(&search, from);
    return search.found;
}
