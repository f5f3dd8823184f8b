/* Candidates: each distinct diagonal is scored without gaps. */
#pragma once
#include "align/log_likelihood.h"
#include "align/reads/pack_read.h"
#include "align/reads/ungapped.h"
#include "align/seeds/hits.h"

/* The longest gap that can outscore a clip: it costs what half of the read gains, and the clip. */
HOST_DEVICE int max_gap(const Settings *settings, int length) {
    int gain = length / 2 * settings->match + max_int(settings->clip_penalty[0], settings->clip_penalty[1]),
        longest = BAND_REACH;
    for (int kind = 0; kind < GAP_KINDS; kind++)
        longest = max_int(longest, (gain - settings->gap_open[kind]) / settings->gap_extend[kind]);
    return min_int(longest, MAX_READ_LENGTH);
}

HOST_DEVICE uint32_t best_candidate(const CandidateList *candidates, const ReadScores *scores, uint32_t read) {
    return candidates->reads[read].first + (uint32_t)(scores[read].best_candidate & 0xffff);
}

HOST_DEVICE Segment candidate_segment(const Candidate *candidate) {
    Segment segment = {candidate->score, candidate->begin, candidate->end, candidate->edits};
    return segment;
}

HOST_DEVICE ReadInterval known_interval(const Candidate *candidate, int length) {
    return interval_on_strand(candidate->known_begin, candidate->known_end, candidate->reverse, length);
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

HOST_DEVICE uint64_t seed_bit(uint64_t key) {
    return key_seed(key) < MAX_SEEDS ? (uint64_t)1 << key_seed(key) : 0;
}

/* The seeds that hit within a gap's reach of a hit. */
HOST_DEVICE uint64_t nearby_seeds(const HitList *list, uint32_t hit, int reach) {
    const uint64_t *hits = list->sorted, centre = hits[hit] >> KEY_DIAGONAL_SHIFT;
    uint64_t seeds = 0;
    uint32_t end = (uint32_t)min_int64(list->count, (int64_t)hit + 2 * (int64_t)MAX_NEIGHBOURS);
    for (uint32_t i = hit; i < end && (hits[i] >> KEY_DIAGONAL_SHIFT) - centre <= (uint64_t)reach; i++)
        seeds |= seed_bit(hits[i]);
    uint32_t first = hit > MAX_NEIGHBOURS ? hit - MAX_NEIGHBOURS : 0;
    for (uint32_t i = hit; i > first && centre - (hits[i - 1] >> KEY_DIAGONAL_SHIFT) <= (uint64_t)reach; i--)
        seeds |= seed_bit(hits[i - 1]);
    return seeds;
}

/* Counts the disjoint seeds that reach into each clipped side and didn't hit nearby. */
HOST_DEVICE void count_missed_seeds(const SeedList *list, const HitList *hits, uint32_t hit, const Candidate *candidate,
                                    int length, int reach, Segment core, int missed[2]) {
    const Seed *seeds = seeds_of_key(list, hits->sorted[hit]);
    ReadInterval kept = interval_on_strand(core.begin, core.end, candidate->reverse, length);
    uint64_t absent = list->disjoint[key_ordinal(hits->sorted[hit])] & ~nearby_seeds(hits, hit, reach);
    int before = 0, after = 0;
    for (; absent; absent &= absent - 1) {
        ReadInterval seed = seed_interval(&seeds[lowest_bit(absent)], length);
        before += seed.begin < kept.begin;
        after += seed.end > kept.end;
    }
    missed[0] = candidate->reverse ? after : before;
    missed[1] = candidate->reverse ? before : after;
}

/* A diagonal that only sampled seeds hit stands for the ones that the sample passed over. */
HOST_DEVICE int count_copies(const SeedList *seed_list, const HitList *list, uint32_t hit) {
    const uint64_t *hits = list->sorted;
    const Seed *seeds = seeds_of_key(seed_list, hits[hit]);
    int copies = UINT8_MAX;
    for (uint32_t i = hit; i < list->count && copies && same_diagonal(hits[i], hits[hit]); i++) {
        const Seed *seed = seed_bit(hits[i]) ? &seeds[key_seed(hits[i])] : NULL;
        if (seed && seed->quota == 0) /* the edit search found the diagonal again, at a rank that it doesn't keep */
            continue;
        copies = seed && seed->count > seed->quota ? min_int(copies, log_of(seed->count) - log_of(seed->quota)) : 0;
    }
    return copies;
}

/* A short inversion or a replaced stretch leaves two parts of a read on one diagonal. This is the poorer. */
HOST_DEVICE Segment second_part(const Context *context, const Candidate *candidate) {
    Strand strand = strand_of(context, candidate->read, candidate->reverse);
    ReadInterval before = {0, candidate->begin}, after = {candidate->end, strand.length};
    Segment left = best_segment_among(context, &strand, candidate->diagonal, candidate->contig, before);
    Segment right = best_segment_among(context, &strand, candidate->diagonal, candidate->contig, after);
    return left.score > right.score ? left : right;
}

/* Whether a seed hit the candidate's diagonal outside its segment, and that part reaches -T. */
HOST_DEVICE bool has_second_part(const Context *context, const SeedList *seed_list, const HitList *list, uint32_t hit,
                                 const Candidate *candidate) {
    const uint64_t *hits = list->sorted;
    const Seed *seeds = seeds_of_key(seed_list, hits[hit]);
    int length = read_length(context, candidate->read), threshold = score_threshold(context, candidate->read);
    int clipped = max_int(candidate->begin, length - candidate->end);
    if (clipped == 0 || min_int(clipped, candidate->end - candidate->begin) * context->settings.match < threshold)
        return false;
    bool is_seeded = false;
    for (uint32_t i = hit; i < list->count && same_diagonal(hits[i], hits[hit]); i++) {
        const Seed *seed = &seeds[seed_bit(hits[i]) ? key_seed(hits[i]) : 0];
        ReadInterval rows = interval_on_strand(seed->begin, seed->end, seed->reverse != candidate->reverse, length);
        is_seeded |= seed_bit(hits[i]) && (rows.end <= candidate->begin || rows.begin >= candidate->end);
    }
    if (!is_seeded)
        return false;
    Segment part = second_part(context, candidate);
    return raw_score(context, candidate->read, candidate->reverse, part.score, part.begin, part.end) >= threshold;
}

HOST_DEVICE void place_candidate(const Context *context, const SeedRound *round, uint64_t key, Candidate *candidate) {
    candidate->read = round_read(round, key_ordinal(key));
    candidate->reverse = key >> KEY_STRAND_SHIFT & 1;
    candidate->contig = find_contig(&context->reference, spread_diagonal(key) + MAX_READ_LENGTH, CONTIG_SPREAD);
    candidate->diagonal = spread_diagonal(key) - (int64_t)candidate->contig * CONTIG_SPREAD;
}

/* Stage, for each read of the round: its new candidates take the place of its old ones, unless it is settled. */
HOST_DEVICE void bind_candidates(const Context *context, const SeedList *seeds, const HitList *hits,
                                 CandidateList *candidates, uint32_t ordinal) {
    (void)context;
    const uint32_t *offsets = &seeds->hit_offsets[(size_t)ordinal * (size_t)seeds->round.seeds_a_read];
    uint32_t first = hits->candidate_offsets[offsets[0]],
             end = hits->candidate_offsets[offsets[seeds->round.seeds_a_read]];
    ReadCandidates *own = &candidates->reads[round_read(&seeds->round, ordinal)];
    uint32_t start = candidates->first_new + first, count = end - first;
    ReadCandidates fresh = {start, count, start, count, false, NO_SCORE, NO_SCORE};
    if (seeds->round.reads && own->is_settled)
        own->first_listed = fresh.first_listed, own->listed = fresh.listed;
    else
        *own = fresh;
}

/* Stage, for each new candidate. */
HOST_DEVICE void score_candidate(const Context *context, const SeedList *seeds, const HitList *hits,
                                 CandidateList *candidates, uint32_t number) {
    uint32_t hit = hits->first_hits[number];
    Candidate candidate;
    place_candidate(context, &seeds->round, hits->sorted[hit], &candidate);
    Strand strand = strand_of(context, candidate.read, candidate.reverse);
    Segment segment = best_segment(context, &strand, candidate.diagonal, candidate.contig);
    Strand cheap = with_cheap_clips(&context->settings, strand);
    Segment core = core_segment(context, &strand, candidate.diagonal, candidate.contig, segment);
    int missed[2] = {0, 0};
    if (core.end - core.begin < strand.length)
        count_missed_seeds(seeds, hits, hit, &candidate, strand.length, max_gap(&context->settings, strand.length),
                           core, missed);
    int evidence = per_match(&context->settings, core.score + cheap.clips.penalty[0] + cheap.clips.penalty[1]);
    bool real = evidence >= min_int(MIN_EVIDENCE, context->settings.seed_length);
    int bound = real ? gapped_bound(context, &cheap, candidate.diagonal, core, missed, segment.score) : segment.score;
    int known = real ? min_int(bound, max_int(segment.score, core.score)) : bound;
    candidate.score = candidate.known = (int16_t)segment.score;
    candidate.bound = (int16_t)bound;
    candidate.expected = (int16_t)(known + (bound - known) * min_int(evidence, TRUSTED_EVIDENCE) / FULL_EVIDENCE);
    candidate.partner_bound = NO_SCORE;
    candidate.begin = candidate.known_begin = (uint16_t)segment.begin;
    candidate.end = candidate.known_end = (uint16_t)segment.end;
    candidate.edits = (uint16_t)segment.edits;
    candidate.copies = (uint8_t)count_copies(seeds, hits, hit);
    candidate.is_chained = false;
    candidate.has_second_part = has_second_part(context, seeds, hits, hit, &candidate);
    candidates->items[candidates->first_new + number] = candidate;
    if (!context->reference.contigs[candidate.contig].is_alt)
        raise_to(&candidates->reads[candidate.read].best_ungapped, candidate.score);
}

/* Whether it takes part in placing its read: it was not replaced in the second round, and is not only for listing. */
HOST_DEVICE bool is_current(const CandidateList *candidates, uint32_t number) {
    const ReadCandidates *own = &candidates->reads[candidates->items[number].read];
    return number - own->first < own->count;
}

/* Stage, for each read, when seeding ran on another device: its candidates are here, and still number it as they did
 * there. */
HOST_DEVICE void take_seeded_read(const Context *context, const SeededList *seeded, ReadArrays *reads,
                                  CandidateList *candidates, ReadScores *scores, uint32_t read) {
    cut_read(context, reads, scores, read, seeded->reads[read].cut);
    ReadCandidates own = seeded->reads[read].candidates;
    own.first -= seeded->first_candidate;
    own.first_listed -= seeded->first_candidate;
    candidates->reads[read] = own;
    scores[read] = seeded->reads[read].scores;
    reads->conversions[read] = seeded->reads[read].conversion;
    for (uint32_t i = own.first; i < own.first_listed + own.listed; i++)
        candidates->items[i].read = read;
}
