/* Candidates: each distinct diagonal is scored without gaps, and joined with the mate's by insert size. */
#pragma once
#include "align/candidates/ungapped.h"
#include "align/pairing/insert.h"
#include "align/seeds/hits.h"

/* How far a gap may carry an alignment from its diagonal. */
HOST_DEVICE int max_gap(int length) {
    return max_int(MAX_GAP, length / 8);
}

HOST_DEVICE uint64_t stretch_key(int score, Stretch stretch) {
    return (uint64_t)(score - NO_SCORE) << 32 | (uint64_t)stretch.begin << 16 | (uint64_t)stretch.end;
}

HOST_DEVICE Stretch key_stretch(uint64_t key) {
    Stretch stretch = {(int)(key >> 16 & 0xffff), (int)(key & 0xffff)};
    return stretch;
}

HOST_DEVICE uint64_t seed_bit(uint64_t key) {
    return (key & 0xff) < MAX_SEEDS ? (uint64_t)1 << (key & 63) : 0;
}

/* The seeds that hit within a gap's reach of a hit. */
HOST_DEVICE uint64_t nearby_seeds(const SeedRound *round, uint32_t hit, int reach) {
    const uint64_t *hits = round->hits, centre = hits[hit] >> KEY_DIAGONAL_SHIFT;
    uint64_t seeds = 0;
    uint32_t end = (uint32_t)min_int64(round->hit_count, (int64_t)hit + 2 * (int64_t)MAX_NEIGHBOURS);
    for (uint32_t i = hit; i < end && (hits[i] >> KEY_DIAGONAL_SHIFT) - centre <= (uint64_t)reach; i++)
        seeds |= seed_bit(hits[i]);
    uint32_t first = hit > MAX_NEIGHBOURS ? hit - MAX_NEIGHBOURS : 0;
    for (uint32_t i = hit; i > first && centre - (hits[i - 1] >> KEY_DIAGONAL_SHIFT) <= (uint64_t)reach; i--)
        seeds |= seed_bit(hits[i - 1]);
    return seeds;
}

/* Counts the disjoint seeds that reach into each clipped side and didn't hit nearby. */
HOST_DEVICE void count_missed_seeds(const Work *work, const Candidate *candidate, uint32_t hit, Segment core,
                                    int missed[2]) {
    const SeedRound *round = &work->round;
    const Seed *seeds = &round->seeds[(round->hits[hit] >> KEY_READ_SHIFT) * (uint64_t)round->slots];
    int length = read_length(work, candidate->read);
    Stretch kept = stretch_of(core.begin, core.end, candidate->reverse, length);
    uint64_t absent = work->states[candidate->read].disjoint_seeds & ~nearby_seeds(round, hit, max_gap(length));
    int before = 0, after = 0;
    for (; absent; absent &= absent - 1) {
        Stretch seed = seed_stretch(&seeds[lowest_bit(absent)], length);
        before += seed.begin < kept.begin;
        after += seed.end > kept.end;
    }
    missed[0] = candidate->reverse ? after : before;
    missed[1] = candidate->reverse ? before : after;
}

/* A diagonal that only sampled seeds hit stands for the ones that the sample passed over. */
HOST_DEVICE int count_copies(const SeedRound *round, uint32_t hit) {
    const uint64_t *hits = round->hits;
    const Seed *seeds = &round->seeds[(hits[hit] >> KEY_READ_SHIFT) * (uint64_t)round->slots];
    int copies = UINT8_MAX;
    for (uint32_t i = hit; i < round->hit_count && copies && (hits[i] ^ hits[hit]) >> KEY_DIAGONAL_SHIFT == 0; i++) {
        const Seed *seed = seed_bit(hits[i]) ? &seeds[hits[i] & 63] : NULL;
        copies =
            seed && seed->count > seed->quota ? min_int(copies, log_points(seed->count) - log_points(seed->quota)) : 0;
    }
    return copies;
}

HOST_DEVICE void place_candidate(const Work *work, uint64_t key, Candidate *candidate) {
    candidate->read = round_read(&work->round, (uint32_t)(key >> KEY_READ_SHIFT));
    candidate->reverse = key >> KEY_STRAND_SHIFT & 1;
    candidate->contig = find_contig(&work->reference, spread_diagonal(key) + MAX_READ_LENGTH, CONTIG_SPREAD);
    candidate->diagonal = spread_diagonal(key) - (int64_t)candidate->contig * CONTIG_SPREAD;
}

/* Stage, for each new candidate. */
HOST_DEVICE void score_candidate(const Work *work, uint32_t number) {
    uint32_t hit = work->round.first_hits[number];
    Candidate candidate;
    place_candidate(work, work->round.hits[hit], &candidate);
    Strand strand = strand_of(work, candidate.read, candidate.reverse);
    Segment segment = best_segment(work, &strand, candidate.diagonal, candidate.contig);
    Strand cheap = with_cheap_clips(&work->settings, strand);
    Segment core = same_clips(&cheap.clips, &strand.clips)
                       ? segment
                       : best_segment(work, &cheap, candidate.diagonal, candidate.contig);
    int missed[2] = {0, 0};
    if (core.end - core.begin < strand.length)
        count_missed_seeds(work, &candidate, hit, core, missed);
    int evidence = (core.score + cheap.clips.penalty[0] + cheap.clips.penalty[1]) / work->settings.match;
    bool real = evidence >= min_int(MIN_EVIDENCE, work->settings.seed_length);
    int hope = real ? gapped_hope(work, &cheap, core, missed, segment.score) : segment.score;
    int known = real ? min_int(hope, max_int(segment.score, core.score)) : hope;
    candidate.score = (int16_t)segment.score;
    candidate.hope = (int16_t)hope;
    candidate.promise = (int16_t)(known + (hope - known) * min_int(evidence, FULL_EVIDENCE * 3 / 4) / FULL_EVIDENCE);
    candidate.partner_hope = NO_SCORE;
    candidate.partner = 0;
    candidate.begin = (uint16_t)segment.begin;
    candidate.end = (uint16_t)segment.end;
    candidate.edits = (uint16_t)segment.edits;
    candidate.copies = (uint8_t)count_copies(&work->round, hit);
    work->candidates[work->round.first_candidate + number] = candidate;

    ReadState *state = &work->states[candidate.read];
    if (work->reference.contigs[candidate.contig].is_alt)
        return;
    raise_to(&state->best_score, candidate.score);
    raise_to(&state->best_hope, candidate.hope);
    raise_key(&state->best_stretch,
              stretch_key(segment.score, stretch_of(segment.begin, segment.end, candidate.reverse, strand.length)));
}

/* False for a first-round candidate of a read that was seeded again. */
HOST_DEVICE bool is_current(const Work *work, uint32_t number) {
    return number >= work->states[work->candidates[number].read].first_candidate;
}

HOST_DEVICE int64_t candidate_five_prime(const Candidate *candidate) {
    return candidate->diagonal + (candidate->reverse ? candidate->end : candidate->begin);
}

HOST_DEVICE uint64_t candidate_order(bool reverse, uint32_t contig, int64_t diagonal) {
    return (uint64_t)reverse << 63 | (uint64_t)contig << 36 | (uint64_t)max_int64(0, diagonal);
}

HOST_DEVICE uint32_t first_candidate_from(const Candidate *candidates, uint32_t count, uint64_t order) {
    uint32_t first = 0;
    while (count > 0) {
        const Candidate *middle = &candidates[first + count / 2];
        bool below = candidate_order(middle->reverse, middle->contig, middle->diagonal) < order;
        first += below ? count / 2 + 1 : 0;
        count = below ? (count - 1) / 2 : count / 2;
    }
    return first;
}

HOST_DEVICE int rival_margin(const Settings *settings) {
    return settings->report == REPORT_ALL_VALID ? -4 * NO_SCORE * settings->match : RIVAL_MARGIN * settings->match;
}

/* Stage, for each candidate of a paired batch: finds its most hopeful partner. */
HOST_DEVICE void join_candidate(const Work *work, uint32_t number) {
    Candidate *candidate = &work->candidates[number];
    ReadState *state = &work->states[candidate->read];
    const ReadState *mate = &work->states[candidate->read ^ 1];
    if (!is_current(work, number) ||
        candidate->hope < state->best_score - work->settings.unpaired_penalty - rival_margin(&work->settings))
        return;
    int64_t five_prime = candidate_five_prime(candidate);
    MateRange range = mate_range(&work->model, five_prime, candidate->reverse);
    int mate_length = read_length(work, candidate->read ^ 1), slack = max_gap(mate_length);
    int shift = range.reverse ? mate_length : 0;
    const Candidate *partners = &work->candidates[mate->first_candidate];
    uint32_t first =
        first_candidate_from(partners, mate->candidate_count,
                             candidate_order(range.reverse, candidate->contig, range.first - shift - slack));
    uint32_t end = (uint32_t)min_int64(mate->candidate_count, (int64_t)first + MAX_NEIGHBOURS);
    uint64_t last_order = candidate_order(range.reverse, candidate->contig, range.last - shift + slack);
    int partner_hope = NO_SCORE, partner_score = NO_SCORE;
    for (uint32_t i = first; i < end; i++) {
        const Candidate *partner = &partners[i];
        if (candidate_order(partner->reverse, partner->contig, partner->diagonal) > last_order)
            break;
        if (partner->hope > partner_hope)
            partner_hope = partner->hope, candidate->partner = (uint16_t)i;
        if (is_proper(&work->model, five_prime, candidate->reverse, candidate_five_prime(partner), partner->reverse))
            partner_score = max_int(partner_score, partner->score);
    }
    candidate->partner_hope = (int16_t)partner_hope;
    if (partner_score > NO_SCORE && !work->reference.contigs[candidate->contig].is_alt)
        raise_to(&state->pair_score, candidate->score + partner_score);
}

HOST_DEVICE bool is_sure(const Work *work, const ReadState *state) {
    return state->best_score >= state->unseen + SURE_LEAD * work->settings.match;
}

/* Stage, for each read: lists it for the second round when a place that seeding missed could matter. A pair is settled
 * when no pair of two missed places could, since rescue finds a missed mate beside a seen one. */
HOST_DEVICE void triage_read(const Work *work, uint32_t read) {
    const ReadState *state = &work->states[read];
    bool settled = is_sure(work, state);
    /* XA then wants more than the first round takes. */
    bool lists_many = work->settings.max_alternatives >= SEED_SAMPLE;
    if (work->paired && work->settings.rescue && work->settings.pair_mates && !lists_many) {
        const ReadState *mate = &work->states[read ^ 1];
        int lead = SURE_LEAD * work->settings.match;
        int apart = state->unseen + mate->best_score - work->settings.unpaired_penalty;
        settled |= state->pair_score >= max_int(state->unseen + mate->unseen, apart) + lead;
    }
    Stretch best = key_stretch(state->best_stretch); /* what it leaves over may be a part of a split read */
    settled &=
        max_int(best.begin, read_length(work, read) - best.end) * work->settings.match < score_threshold(work, read);
    if ((!settled || work->settings.report == REPORT_ALL_VALID) && read_length(work, read) >= MIN_RESEED_LENGTH)
        work->hard_reads[claim(&work->counts->hard_reads, 1)] = read;
}

/* Stage, for each read, when seeding ran on another device: points its candidates, which stand in the job's order from
 * `round.first_candidate` on, at this part of the job. */
HOST_DEVICE void rebase_candidates(const Work *work, uint32_t read) {
    ReadState *state = &work->states[read];
    state->first_candidate -= work->round.first_candidate;
    for (uint32_t i = 0; i < state->candidate_count; i++)
        work->candidates[state->first_candidate + i].read = read;
}
