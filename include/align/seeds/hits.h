/* From seeds to hits: rows are listed, walked to text positions, and turned into keys that sort by diagonal. */
#pragma once
#include "align/seeds/seeds.h"

/* In HitList.rows, a hit is its seed's slot above its row. */
enum { HIT_SLOT_SHIFT = 36 };

/* Its key has, from the top: the read's ordinal in the round, the strand, the spread diagonal, the seed. */
enum {
    KEY_DIAGONAL_SHIFT = 8,
    KEY_STRAND_SHIFT = 44,
    KEY_READ_SHIFT = 45,
    CARRIED_SEED = 255, /* a candidate of the round before */
    /* A diagonal is spread by this much for each contig before its own, so that no two contigs share one.
     * 0 is left for a hit in a margin. */
    CONTIG_SPREAD = 2 * MAX_READ_LENGTH,
};

HOST_DEVICE uint64_t hit_key(uint32_t ordinal, bool reverse, int64_t diagonal, uint32_t contig, uint32_t seed) {
    return (uint64_t)ordinal << KEY_READ_SHIFT | (uint64_t)reverse << KEY_STRAND_SHIFT |
           (uint64_t)(diagonal + (int64_t)contig * CONTIG_SPREAD) << KEY_DIAGONAL_SHIFT | seed;
}

HOST_DEVICE int64_t spread_diagonal(uint64_t key) {
    return (int64_t)((key & low_bits(KEY_STRAND_SHIFT)) >> KEY_DIAGONAL_SHIFT);
}

HOST_DEVICE uint32_t hit_slot(uint64_t hit) {
    return (uint32_t)(hit >> HIT_SLOT_SHIFT);
}

HOST_DEVICE uint64_t hit_row(uint64_t hit) {
    return hit & low_bits(HIT_SLOT_SHIFT);
}

HOST_DEVICE bool is_carried_slot(const SeedRound *round, uint32_t slot) {
    return round->reads && slot % (uint32_t)round->slots == (uint32_t)round->slots - 1;
}

/* Stage, for each seed slot. A sample is spread evenly over the seed's rows, from a pseudo-random first. */
HOST_DEVICE void list_hits(const Context *context, const SeedList *seeds, HitList *hits, uint32_t slot) {
    (void)context;
    uint32_t first = seeds->hit_offsets[slot], quota = seeds->hit_offsets[slot + 1] - first;
    if (quota == 0)
        return;
    const Seed *seed = &seeds->items[slot];
    uint64_t hit = (uint64_t)slot << HIT_SLOT_SHIFT | seed->row, step = 1 << 16, offset = 0;
    if (quota < seed->count) {
        step = ((uint64_t)seed->count << 16) / quota;
        offset = mix64(seed->row) % step;
    }
    for (uint32_t i = 0; i < quota; i++)
        hits->rows[first + i] = hit + ((offset + i * step) >> 16);
}

/* `position` is where the seed begins in the text, whose second half is the reverse strand. */
HOST_DEVICE uint64_t located_key(const Context *context, const SeedList *seeds, uint32_t slot, int64_t position) {
    const Reference *reference = &context->reference;
    const Seed *seed = &seeds->items[slot];
    uint32_t ordinal = slot / (uint32_t)seeds->round.slots, number = slot % (uint32_t)seeds->round.slots;
    int size = seed->end - seed->begin, begin = seed->begin;
    bool flipped = position >= reference->length;
    if (flipped) {
        position = 2 * reference->length - position - size;
        begin = read_length(context, round_read(&seeds->round, ordinal)) - seed->end;
    }
    int64_t middle = position + size / 2;
    uint32_t contig = find_contig(reference, middle, 0);
    const Contig *bounds = &reference->contigs[contig];
    if (middle < bounds->start || middle >= bounds->start + bounds->length)
        return hit_key(ordinal, false, 0, 0, number);
    return hit_key(ordinal, seed->reverse != flipped, position - begin, contig, number);
}

/* A carried hit's row is the number of its candidate. */
HOST_DEVICE uint64_t carried_key(const SeedRound *round, const CandidateList *candidates, uint64_t hit) {
    uint32_t ordinal = hit_slot(hit) / (uint32_t)round->slots;
    const Candidate *candidate = &candidates->items[candidates->reads[round_read(round, ordinal)].first + hit_row(hit)];
    return hit_key(ordinal, candidate->reverse, candidate->diagonal, candidate->contig, CARRIED_SEED);
}

/* Stage, for each hit. */
HOST_DEVICE void locate_hit(const Context *context, const SeedList *seeds, const CandidateList *candidates,
                            HitList *hits, uint32_t number) {
    uint64_t hit = hits->rows[number];
    hits->keys[number] = is_carried_slot(&seeds->round, hit_slot(hit))
                             ? carried_key(&seeds->round, candidates, hit)
                             : located_key(context, seeds, hit_slot(hit), locate_row(&context->fm, hit_row(hit)));
}

/* Stage, for each sorted hit. */
HOST_DEVICE void list_diagonal(const Context *context, HitList *hits, uint32_t number) {
    (void)context;
    const uint32_t *offsets = hits->candidate_offsets;
    if (offsets[number + 1] > offsets[number])
        hits->first_hits[offsets[number]] = number;
}
