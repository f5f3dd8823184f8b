/* From seeds to hits: rows are listed, walked to text positions, and turned into keys that sort by diagonal. */
#pragma once
#include "align/seeds/seeds.h"

/* Until it is located, a hit is its seed's slot above its row. */
enum { HIT_SLOT_SHIFT = 36 };

/* Then it is a key. From the top: the read's ordinal in the round, the strand, the spread diagonal, the seed. */
enum {
    KEY_DIAGONAL_SHIFT = 8,
    KEY_STRAND_SHIFT = 44,
    KEY_READ_SHIFT = 45,
    CARRIED_SEED = 255, /* a candidate of the round before */
    /* A diagonal is spread by this much for each contig before its own, so that no two contigs share one.
     * 0 is left for a hit in a margin. */
    CONTIG_SPREAD = 2 * MAX_READ_LENGTH,
};

/* The last contig whose start, moved on by `spread` for each contig before it, is at most `position`. */
HOST_DEVICE uint32_t find_contig(const Reference *reference, int64_t position, int spread) {
    uint32_t first = 0;
    for (uint32_t count = reference->contig_count; count > 1;) {
        uint32_t half = count / 2;
        first += reference->contigs[first + half].start + (int64_t)(first + half) * spread <= position ? half : 0;
        count -= half;
    }
    return first;
}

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
HOST_DEVICE void list_hits(const Work *work, uint32_t slot) {
    const SeedRound *round = &work->round;
    uint32_t first = round->hit_offsets[slot], quota = round->hit_offsets[slot + 1] - first;
    if (quota == 0)
        return;
    const Seed *seed = &round->seeds[slot];
    uint64_t hit = (uint64_t)slot << HIT_SLOT_SHIFT | seed->row, step = 1 << 16, offset = 0;
    if (quota < seed->count) {
        step = ((uint64_t)seed->count << 16) / quota;
        offset = mix64(work->states[round_read(round, slot / (uint32_t)round->slots)].hash + seed->row) % step;
    }
    for (uint32_t i = 0; i < quota; i++)
        round->hits[first + i] = hit + ((offset + i * step) >> 16);
}

/* `position` is where the seed begins in the text, whose second half is the reverse strand. */
HOST_DEVICE uint64_t located_key(const Work *work, uint32_t slot, int64_t position) {
    const Reference *reference = &work->reference;
    const Seed *seed = &work->round.seeds[slot];
    uint32_t ordinal = slot / (uint32_t)work->round.slots, number = slot % (uint32_t)work->round.slots;
    int size = seed->end - seed->begin, begin = seed->begin;
    bool flipped = position >= reference->length;
    if (flipped) {
        position = 2 * reference->length - position - size;
        begin = read_length(work, round_read(&work->round, ordinal)) - seed->end;
    }
    int64_t middle = position + size / 2;
    uint32_t contig = find_contig(reference, middle, 0);
    const Contig *bounds = &reference->contigs[contig];
    if (middle < bounds->start || middle >= bounds->start + bounds->length)
        return hit_key(ordinal, false, 0, 0, number);
    return hit_key(ordinal, seed->reverse != flipped, position - begin, contig, number);
}

/* A carried hit's row is the number of its candidate. */
HOST_DEVICE uint64_t carried_key(const Work *work, uint64_t hit) {
    uint32_t ordinal = hit_slot(hit) / (uint32_t)work->round.slots;
    const ReadState *state = &work->states[round_read(&work->round, ordinal)];
    const Candidate *candidate = &work->candidates[state->first_candidate + hit_row(hit)];
    return hit_key(ordinal, candidate->reverse, candidate->diagonal, candidate->contig, CARRIED_SEED);
}

/* Stage, for each hit. */
HOST_DEVICE void locate_hit(const Work *work, uint32_t number) {
    uint64_t hit = work->round.hits[number];
    work->round.hits[number] = is_carried_slot(&work->round, hit_slot(hit))
                                   ? carried_key(work, hit)
                                   : located_key(work, hit_slot(hit), locate_row(&work->fm, hit_row(hit)));
}

/* Stage, for each sorted hit: flags the first of each diagonal, for a scan. */
HOST_DEVICE void flag_diagonal(const Work *work, uint32_t number) {
    const uint64_t *hits = work->round.hits;
    bool first = number == 0 || hits[number - 1] >> KEY_DIAGONAL_SHIFT != hits[number] >> KEY_DIAGONAL_SHIFT;
    work->round.candidate_offsets[number] = first && spread_diagonal(hits[number]) != 0;
}

/* Stage, for each sorted hit. */
HOST_DEVICE void list_diagonal(const Work *work, uint32_t number) {
    const uint32_t *offsets = work->round.candidate_offsets;
    if (offsets[number + 1] > offsets[number])
        work->round.first_hits[offsets[number]] = number;
}

/* Stage, for each read of the round: its new candidates take the place of its old ones. */
HOST_DEVICE void bind_candidates(const Work *work, uint32_t ordinal) {
    const SeedRound *round = &work->round;
    ReadState *state = &work->states[round_read(round, ordinal)];
    uint32_t first = round->candidate_offsets[round->hit_offsets[(size_t)ordinal * (size_t)round->slots]];
    uint32_t end = round->candidate_offsets[round->hit_offsets[(size_t)(ordinal + 1) * (size_t)round->slots]];
    state->first_candidate = round->first_candidate + first;
    state->candidate_count = end - first;
    state->best_hope = NO_SCORE;
}
