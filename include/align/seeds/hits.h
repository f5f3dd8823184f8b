/* From seeds to hits: rows are listed, walked to text positions, and turned into keys that sort by diagonal. */
#pragma once
#include "align/seeds/seeds.h"

/* A hit's key has, from the top: the read's ordinal in the round, the strand, the spread diagonal, the seed's number.
 * Until it is located, its row stands in the diagonal's place. */
enum {
    KEY_DIAGONAL_SHIFT = 8,
    KEY_STRAND_SHIFT = 44,
    KEY_READ_SHIFT = 45,
    CARRIED_SEED = 255, /* a candidate of the round before */
    /* A diagonal is spread by this much for each contig before its own, so that no two contigs share one.
     * 0 is left for a hit that is dropped. */
    CONTIG_SPREAD = 2 * MAX_READ_LENGTH,
};

HOST_DEVICE uint64_t hit_key(uint32_t ordinal, bool reverse, int64_t diagonal, uint32_t contig, uint32_t seed) {
    return (uint64_t)ordinal << KEY_READ_SHIFT | (uint64_t)reverse << KEY_STRAND_SHIFT |
           (uint64_t)(diagonal + (int64_t)contig * CONTIG_SPREAD) << KEY_DIAGONAL_SHIFT | seed;
}

HOST_DEVICE int64_t spread_diagonal(uint64_t key) {
    return (int64_t)((key & low_bits(KEY_STRAND_SHIFT)) >> KEY_DIAGONAL_SHIFT);
}

HOST_DEVICE uint64_t hit_row(uint64_t key) {
    return (uint64_t)spread_diagonal(key);
}

HOST_DEVICE uint32_t key_ordinal(uint64_t key) {
    return (uint32_t)(key >> KEY_READ_SHIFT);
}

HOST_DEVICE uint32_t key_seed(uint64_t key) {
    return (uint32_t)(key & low_bits(KEY_DIAGONAL_SHIFT));
}

/* Also of one read, and on one strand. */
HOST_DEVICE bool same_diagonal(uint64_t key, uint64_t other) {
    return (key ^ other) >> KEY_DIAGONAL_SHIFT == 0;
}

HOST_DEVICE const Seed *seeds_of_key(const SeedList *seeds, uint64_t key) {
    return &seeds->items[key_ordinal(key) * (size_t)seeds->round.seeds_a_read];
}

/* Stage, for each seed. A sample is spread evenly over the seed's rows, from a pseudo-random first. */
HOST_DEVICE void list_hits(const Context *context, const SeedList *seeds, HitList *hits, uint32_t item) {
    (void)context;
    uint32_t first = seeds->hit_offsets[item], quota = seeds->hit_offsets[item + 1] - first;
    if (quota == 0)
        return;
    const Seed *seed = &seeds->items[item];
    uint32_t seeds_a_read = (uint32_t)seeds->round.seeds_a_read, number = item % seeds_a_read;
    bool is_carried = seeds->round.reads && number == seeds_a_read - 1;
    uint64_t key =
        hit_key(item / seeds_a_read, false, (int64_t)seed->row, 0, is_carried ? (uint32_t)CARRIED_SEED : number);
    uint64_t step = 1 << 16, offset = 0;
    if (quota < seed->count) {
        step = ((uint64_t)seed->count << 16) / quota;
        offset = mix64(seed->row) % step;
    }
    for (uint32_t i = 0; i < quota; i++)
        hits->keys[first + i] = key + ((offset + i * step) >> 16 << KEY_DIAGONAL_SHIFT);
}

/* Where a hit's seed lies: on the reference, and on the read's strand that aligns. */
typedef struct {
    int64_t position;
    ReadInterval rows;
    uint32_t read;
    bool reverse;
} SeedMatch;

/* `position` is where the seed begins in the text, whose second half is the reverse strand. */
HOST_DEVICE SeedMatch seed_match(const Context *context, const SeedList *seeds, uint64_t key, int64_t position) {
    const Seed *seed = &seeds_of_key(seeds, key)[key_seed(key)];
    uint32_t read = round_read(&seeds->round, key_ordinal(key));
    bool flipped = position >= context->reference.length;
    int size = seed->end - seed->begin, mask = -(int)flipped; /* a branch on the strand can't be predicted */
    int begin = seed->begin + (mask & (read_length(context, read) - seed->end - seed->begin));
    SeedMatch match = {min_int64(position, 2 * context->reference.length - position - size),
                       {begin, begin + size},
                       read,
                       seed->reverse != flipped};
    return match;
}

/* Nearly all hits of a seed shorter than -k are chance. One is worth scoring when the bases beside it match too. A seed
 * that is too long to share a word with those is no chance. */
HOST_DEVICE bool is_plausible(const Context *context, SeedMatch match) {
    int size = match.rows.end - match.rows.begin;
    if (size >= min_int(context->settings.seed_length, 64 - 2 * FLANK_BASES))
        return true;
    Strand strand = strand_of(context, match.read, match.reverse);
    int before = min_int(FLANK_BASES, match.rows.begin), after = min_int(FLANK_BASES, strand.length - match.rows.end);
    uint64_t fits = ~unfit_rows(context, &strand, match.position - match.rows.begin, match.rows.begin - before);
    int matches = max_int(popcount64(fits & low_bits(before)), popcount64(fits >> (before + size) & low_bits(after)));
    return matches >= max_int(before, after) * FLANK_MATCHES / FLANK_BASES;
}

HOST_DEVICE uint64_t located_key(const Context *context, uint64_t key, SeedMatch match) {
    const Reference *reference = &context->reference;
    uint64_t dropped = hit_key(key_ordinal(key), false, 0, 0, 0);
    int64_t middle = match.position + (match.rows.end - match.rows.begin) / 2;
    if (middle < REFERENCE_MARGIN || middle >= reference->length - REFERENCE_MARGIN || !is_plausible(context, match))
        return dropped;
    uint32_t contig = find_contig(reference, middle, 0);
    if (middle >= reference->contigs[contig].start + reference->contigs[contig].length)
        return dropped;
    return hit_key(key_ordinal(key), match.reverse, match.position - match.rows.begin, contig, key_seed(key));
}

/* A carried hit's row is the number of its candidate. */
HOST_DEVICE uint64_t carried_key(const SeedRound *round, const CandidateList *candidates, uint64_t key) {
    uint32_t first = candidates->reads[round_read(round, key_ordinal(key))].first;
    const Candidate *candidate = &candidates->items[first + hit_row(key)];
    return hit_key(key_ordinal(key), candidate->reverse, candidate->diagonal, candidate->contig, CARRIED_SEED);
}

/* Stage, for each hit. */
HOST_DEVICE void locate_hit(const Context *context, const SeedList *seeds, const CandidateList *candidates,
                            HitList *hits, uint32_t number) {
    uint64_t key = hits->keys[number];
    hits->keys[number] =
        key_seed(key) == CARRIED_SEED
            ? carried_key(&seeds->round, candidates, key)
            : located_key(context, key, seed_match(context, seeds, key, locate_row(&context->fm, hit_row(key))));
}

/* Stage, for each sorted hit: flags the first of each diagonal, for a scan. */
HOST_DEVICE void flag_diagonal(const Context *context, HitList *hits, uint32_t number) {
    (void)context;
    const uint64_t *keys = hits->sorted;
    bool is_first = number == 0 || !same_diagonal(keys[number - 1], keys[number]);
    hits->candidate_offsets[number] = is_first & (spread_diagonal(keys[number]) != 0);
}

/* Stage, for each sorted hit. */
HOST_DEVICE void list_diagonal(const Context *context, HitList *hits, uint32_t number) {
    (void)context;
    const uint32_t *offsets = hits->candidate_offsets;
    if (offsets[number + 1] > offsets[number])
        hits->first_hits[offsets[number]] = number;
}
