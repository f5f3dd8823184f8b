/* Seeding. Windows are spread evenly over a read, and each grows towards the read's far end until it is rare.
 *
 * Seeds are independent, so each is a GPU thread. They also bound what was missed: a place that no seed found differs
 * from the read inside every seed whose hits were all taken. */
#pragma once

#include "align/reads/read_scores.h"

enum { SHORTENED_SEEDS = 2 }; /* see add_shortened_seeds */

/* A very frequent seed may get no second round. Its sample is more than a record and its XA hold, so that it can't pass
 * for all of the read's places. */
enum { LAST_SAMPLE = USUAL_ALTERNATIVES + 2 };

/* A search in progress. The CPU keeps many, and prefetches for one while it steps the others. */
typedef struct {
    Interval rows;
    const BaseWord *strand;
    BaseWord word;   /* the strand's word that holds the next base, */
    int word_number; /* or -1 */
    uint32_t item;
    Seed seed;
} SeedSearch;

HOST_DEVICE uint32_t round_read(const SeedRound *round, uint32_t ordinal) {
    return round->reads ? round->reads[ordinal] : ordinal;
}

HOST_DEVICE int seed_count(const SeedRound *round, int length) {
    int span = length - round->seed_length;
    if (span < 0)
        return 0;
    if (round->reads)
        return min_int(MAX_SEEDS - SHORTENED_SEEDS, (span + RESEED_SPACING - 1) / RESEED_SPACING + 1);
    int side_by_side = length / round->seed_length; /* which gives the tightest bound on what was missed */
    return min_int(min_int(span + 1, MAX_FIRST_SEEDS),
                   side_by_side < MIN_DISJOINT_SEEDS ? 2 * side_by_side + 1 : side_by_side);
}

HOST_DEVICE int most_seeds_a_read(const SeedRound *round, int max_length) {
    int shorter = min_int(max_length, MIN_DISJOINT_SEEDS * round->seed_length - 1); /* may have more seeds */
    return max_int(1, max_int(seed_count(round, max_length), seed_count(round, shorter))) +
           (round->reads ? SHORTENED_SEEDS + 1 : 0);
}

/* In the second round: those of its rare seeds, its two parts' samples, and its candidates so far. */
HOST_DEVICE int most_hits_a_read(const SeedRound *round) {
    return MAX_SEEDS * round->max_hits + 2 * (WHOLE_SEED_HITS + SAMPLED_SEEDS * round->sample) +
           MAX_FIRST_SEEDS * SEED_HITS;
}

/* A read that fits well somewhere has rivals that share long matches with it, and needs fewer seeds to find them. */
HOST_DEVICE bool skips_seed(const Context *context, const ReadScores *scores, uint32_t read, int number) {
    return number % WELL_PLACED_STRIDE && !lists_hits(&context->settings) &&
           best_score(&scores[read]) >= perfect_score(context, read) - WELL_PLACED_LOSS * context->settings.match;
}

/* Finds the seed's window. False when it has none: the read has fewer seeds, or the window has an N. */
HOST_DEVICE bool seed_open(const Context *context, const ReadScores *scores, const SeedRound *round, uint32_t item,
                           SeedSearch *search) {
    uint32_t read = round_read(round, item / (uint32_t)round->seeds_a_read);
    int length = read_length(context, read), count = seed_count(round, length);
    int number = (int)(item % (uint32_t)round->seeds_a_read);
    Seed seed = ZEROED;
    search->item = item;
    search->word.low = search->word.high = search->word.ambiguous = 0;
    search->word_number = -1;
    search->seed = seed;
    search->rows.begin = search->rows.end = 0;
    if (number >= count || (round->reads && number < count - 1 && skips_seed(context, scores, read, number)))
        return false;
    int start = count > 1 ? number * (length - round->seed_length) / (count - 1) : 0;
    /* A search runs leftwards, so a window in the left half is searched on the reverse strand. A bisulfite index holds
     * only the strand that shows C to T. */
    Conversion conversion = read_conversion(context, read);
    seed.reverse = conversion == CONVERSION_NONE ? 2 * number < count : conversion == CONVERSION_G_TO_A;
    seed.begin = seed.end = (uint16_t)(seed.reverse ? length - start : start + round->seed_length);
    search->seed = seed;
    search->strand = strand_words(context, read, seed.reverse);
    return !(bases_from(search->strand, seed.end - round->seed_length).ambiguous & low_bits(round->seed_length));
}

/* What the index's text has been through. */
HOST_DEVICE Conversion text_conversion(const Context *context) {
    return converts_bases(&context->settings) ? CONVERSION_C_TO_T : CONVERSION_NONE;
}

HOST_DEVICE bool seed_jumps(const Context *context, const SeedRound *round) {
    return context->qgroups.q > 0 && context->qgroups.q <= round->seed_length;
}

HOST_DEVICE uint32_t seed_qgram(const Context *context, const SeedSearch *search) {
    BaseWord bases = bases_from(search->strand, search->seed.end - context->qgroups.q);
    return qgram_code(converted_word(text_conversion(context), bases), context->qgroups.q);
}

/* Takes the first q bases in one look-up. `code` is seed_qgram's. */
HOST_DEVICE void seed_jump(const Context *context, SeedSearch *search, uint32_t code) {
    search->rows = qgram_rows(&context->qgroups, &context->fm, code);
    search->seed.begin = (uint16_t)(search->seed.end - context->qgroups.q);
}

HOST_DEVICE bool seed_wants_more(const SeedRound *round, const SeedSearch *search) {
    uint64_t count = search->rows.end - search->rows.begin;
    const Seed *seed = &search->seed;
    if (seed->end - seed->begin < round->seed_length)
        return count > 0;
    return count > (uint64_t)round->max_hits && seed->begin > 0 && !seed->is_maximal;
}

HOST_DEVICE uint32_t interval_count(Interval rows) {
    return (uint32_t)min_int64((int64_t)(rows.end - rows.begin), UINT32_MAX);
}

HOST_DEVICE void seed_step(const Context *context, const SeedRound *round, SeedSearch *search) {
    Seed *seed = &search->seed;
    int next = seed->begin - 1;
    if (next >> 6 != search->word_number)
        search->word = search->strand[search->word_number = next >> 6];
    int base = base_at(&search->word, next & 63);
    if (text_conversion(context) != CONVERSION_NONE)
        base |= (base & 1) << 1; /* C to T, without a branch on the base */
    Interval longer = extend_left(&context->fm, search->rows, base & 3);
    if (seed->end - seed->begin >= round->seed_length) {
        seed->shorter_row = search->rows.begin;
        seed->shorter_count = interval_count(search->rows);
        seed->is_maximal = base == BASE_N || longer.begin == longer.end;
    }
    if (!seed->is_maximal) {
        search->rows = longer;
        seed->begin--;
    }
}

HOST_DEVICE void seed_close(SeedList *seeds, const SeedSearch *search) {
    Seed seed = search->seed;
    seed.count = interval_count(search->rows);
    seed.row = seed.count ? search->rows.begin : 0;
    if (seed.count == 0 && seed.end > 0)
        seed.begin = (uint16_t)(seed.end - seeds->round.seed_length); /* however far q let the search get */
    seed.quota = (uint16_t)(seed.count <= (uint32_t)seeds->round.max_hits ? seed.count : 0);
    seeds->items[search->item] = seed;
}

/* Stage, for each seed. Neighbouring threads should take as many steps. In the first round those are one read's
 * seeds. In the second, where most reads skip most seeds, they are the same seed of different reads. */
HOST_DEVICE void search_seed(const Context *context, const ReadScores *scores, SeedList *seeds, uint32_t turn) {
    const SeedRound *round = &seeds->round;
    uint32_t item = round->reads ? turn % round->count * (uint32_t)round->seeds_a_read + turn / round->count : turn;
    SeedSearch search;
    if (seed_open(context, scores, round, item, &search)) {
        if (seed_jumps(context, round))
            seed_jump(context, &search, seed_qgram(context, &search));
        else
            search.rows.end = context->fm.rows;
        while (seed_wants_more(round, &search))
            seed_step(context, round, &search);
    }
    seed_close(seeds, &search);
}

/* The bases that a place must match for the seed to have taken it. */
HOST_DEVICE ReadInterval seed_interval(const Seed *seed, int length) {
    return interval_on_strand(seed->begin - (seed->is_maximal && seed->quota < seed->count), seed->end, seed->reverse,
                              length);
}

/* Greedily by earliest end, which gives a largest set. */
HOST_DEVICE uint64_t find_disjoint_seeds(const Seed *seeds, int count, int length) {
    uint64_t chosen = 0;
    for (int from = 0, first = 0;;) {
        int best = -1, best_end = length + 1;
        for (int i = first; i < count; i++) {
            ReadInterval interval = seed_interval(&seeds[i], length);
            if ((seeds[i].reverse ? interval.begin : interval.end) >= best_end)
                break; /* the windows are in order */
            bool complete = seeds[i].end > 0 && (seeds[i].quota == seeds[i].count || seeds[i].is_maximal);
            if (complete && interval.begin >= from && interval.end < best_end)
                best = i, best_end = interval.end;
        }
        if (best < 0)
            return chosen;
        chosen |= (uint64_t)1 << best;
        from = best_end;
        first = best + 1;
    }
}

/* Whether the seed lies mostly in an end of the read that its best candidate leaves for another part. */
HOST_DEVICE bool is_in_other_part(const Seed *seed, ReadInterval placed, int length) {
    return !same_part(interval_on_strand(seed->begin, seed->end, seed->reverse, length), placed);
}

/* Gives a quota to the rarest of the `open` seeds, passing over any that lies inside a chosen one. */
HOST_DEVICE void sample_frequent_seeds(const SeedRound *round, Seed *seeds, uint64_t open, int length) {
    for (int taken = 0; open && taken < SAMPLED_SEEDS; taken++) {
        Seed *rarest = &seeds[lowest_bit(open)];
        for (uint64_t rest = open; rest; rest &= rest - 1)
            if (seeds[lowest_bit(rest)].count < rarest->count)
                rarest = &seeds[lowest_bit(rest)];
        bool whole = round->reads && taken == 0 && rarest->count <= (uint32_t)WHOLE_SEED_HITS;
        int sample = rarest->count > (uint32_t)WHOLE_SEED_HITS ? max_int(round->sample, LAST_SAMPLE) : round->sample;
        rarest->quota = (uint16_t)(whole ? rarest->count : min_int64(rarest->count, sample));
        ReadInterval outer = interval_on_strand(rarest->begin, rarest->end, rarest->reverse, length);
        for (uint64_t rest = open; rest; rest &= rest - 1) {
            const Seed *seed = &seeds[lowest_bit(rest)];
            ReadInterval inner = interval_on_strand(seed->begin, seed->end, seed->reverse, length);
            if (inner.begin >= outer.begin && inner.end <= outer.end)
                open &= ~(rest & -rest);
        }
    }
}

/* When one base makes all of a read's seeds rare, the many copies that lack it are its rivals, and no seed has them. So
 * the longest seed in each direction, or in each part of a split read, is added again without its last base, to be
 * sampled. */
HOST_DEVICE void add_shortened_seeds(Seed *seeds, int count, ReadInterval placed, int length) {
    for (int i = 0; i < count; i++) {
        bool is_split = placed.end - placed.begin < length;
        Seed seed = seeds[i],
             *added = &seeds[count + (is_split ? is_in_other_part(&seed, placed, length) : seed.reverse)];
        if (seed.shorter_count == 0 || seed.quota < seed.count ||
            seed.end - seed.begin - 1 <= added->end - added->begin)
            continue;
        seed.row = seed.shorter_row;
        seed.count = seed.shorter_count;
        seed.quota = 0;
        seed.begin++;
        *added = seed;
    }
}

/* Stage, for each read of the round: decides how many hits each seed gets, and what that leaves unseen. */
HOST_DEVICE void budget_seeds(const Context *context, const CandidateList *candidates, SeedList *list,
                              ReadScores *scores, uint32_t ordinal) {
    const SeedRound *round = &list->round;
    uint32_t read = round_read(round, ordinal), first = ordinal * (uint32_t)round->seeds_a_read;
    Seed *seeds = &list->items[first];
    int length = read_length(context, read), count = seed_count(round, length);
    uint64_t disjoint = list->disjoint[ordinal] = find_disjoint_seeds(seeds, count, length);
    ReadInterval placed = {0, length};
    if (round->reads) {
        if (may_be_split(context, scores, read) &&
            best_score(&scores[read]) + both_clips(&context->settings) >= score_threshold(context, read))
            placed = best_interval(&scores[read]);
        add_shortened_seeds(seeds, count, placed, length);
        count += SHORTENED_SEEDS;
    }
    uint64_t frequent[2] = {0, 0}; /* each part has its own samples */
    for (int i = 0; i < count && (round->reads || popcount64(disjoint) < AMPLE_SEEDS); i++)
        if (seeds[i].quota < seeds[i].count)
            frequent[is_in_other_part(&seeds[i], placed, length)] |= (uint64_t)1 << i;
    for (int part = 0; part < 2; part++)
        sample_frequent_seeds(round, seeds, frequent[part], length);
    int lost = popcount64(disjoint) * (context->settings.match + context->settings.mismatch);
    if (!round->reads || !candidates->reads[read].is_settled)
        scores[read].unseeded_bound =
            (int16_t)min_int(scores[read].unseeded_bound, perfect_score(context, read) - lost);
    for (int i = 0; i < round->seeds_a_read; i++)
        list->hit_offsets[first + (uint32_t)i] = seeds[i].quota;
    if (round->reads)
        list->hit_offsets[first + (uint32_t)round->seeds_a_read - 1] = candidates->reads[read].count;
}
