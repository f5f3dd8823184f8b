/* Candidates: each distinct diagonal is scored without gaps. */
#pragma once
#include "align/candidates/ungapped.h"
#include "align/log_likelihood.h"
#include "align/reads/pack_read.h"
#include "align/seeds/hits.h"

/* How far a gap may carry an alignment from its diagonal. */
HOST_DEVICE int max_gap(int length) {
    return max_int(MAX_GAP, length / GAP_REACH_DIVISOR);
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

HOST_DEVICE uint32_t key_ordinal(uint64_t key) {
    return (uint32_t)(key >> KEY_READ_SHIFT);
}

HOST_DEVICE const Seed *seeds_of_key(const SeedList *seeds, uint64_t key) {
    return &seeds->items[key_ordinal(key) * (size_t)seeds->round.slots];
}

/* Counts the disjoint seeds that reach into each clipped side and didn't hit nearby. */
HOST_DEVICE void count_missed_seeds(const SeedList *list, const HitList *hits, uint32_t hit, const Candidate *candidate,
                                    int length, Segment core, int missed[2]) {
    const Seed *seeds = seeds_of_key(list, hits->sorted[hit]);
    Stretch kept = stretch_of(core.begin, core.end, candidate->reverse, length);
    uint64_t absent = list->disjoint[key_ordinal(hits->sorted[hit])] & ~nearby_seeds(hits, hit, max_gap(length));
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
HOST_DEVICE int count_copies(const SeedList *seed_list, const HitList *list, uint32_t hit) {
    const uint64_t *hits = list->sorted;
    const Seed *seeds = seeds_of_key(seed_list, hits[hit]);
    int copies = UINT8_MAX;
    for (uint32_t i = hit; i < list->count && copies && (hits[i] ^ hits[hit]) >> KEY_DIAGONAL_SHIFT == 0; i++) {
        const Seed *seed = seed_bit(hits[i]) ? &seeds[hits[i] & 63] : NULL;
        copies = seed && seed->count > seed->quota ? min_int(copies, log_of(seed->count) - log_of(seed->quota)) : 0;
    }
    return copies;
}

HOST_DEVICE void place_candidate(const Context *context, const SeedRound *round, uint64_t key, Candidate *candidate) {
    candidate->read = round_read(round, key_ordinal(key));
    candidate->reverse = key >> KEY_STRAND_SHIFT & 1;
    candidate->contig = find_contig(&context->reference, spread_diagonal(key) + MAX_READ_LENGTH, CONTIG_SPREAD);
    candidate->diagonal = spread_diagonal(key) - (int64_t)candidate->contig * CONTIG_SPREAD;
}

/* Stage, for each read of the round: its new candidates take the place of its old ones. */
HOST_DEVICE void bind_candidates(const Context *context, const SeedList *seeds, const HitList *hits,
                                 CandidateList *candidates, uint32_t ordinal) {
    (void)context;
    const uint32_t *offsets = &seeds->hit_offsets[(size_t)ordinal * (size_t)seeds->round.slots];
    uint32_t first = hits->candidate_offsets[offsets[0]], end = hits->candidate_offsets[offsets[seeds->round.slots]];
    ReadCandidates own = {candidates->first_new + first, end - first, NO_SCORE};
    candidates->reads[round_read(&seeds->round, ordinal)] = own;
}

/* Stage, for each new candidate. */
HOST_DEVICE void score_candidate(const Context *context, const SeedList *seeds, const HitList *hits,
                                 CandidateList *candidates, ReadScores *scores, uint32_t number) {
    uint32_t hit = hits->first_hits[number];
    Candidate candidate;
    place_candidate(context, &seeds->round, hits->sorted[hit], &candidate);
    Strand strand = strand_of(context, candidate.read, candidate.reverse);
    Segment segment = best_segment(context, &strand, candidate.diagonal, candidate.contig);
    Strand cheap = with_cheap_clips(&context->settings, strand);
    Segment core = same_clips(&cheap.clips, &strand.clips)
                       ? segment
                       : best_segment(context, &cheap, candidate.diagonal, candidate.contig);
    int missed[2] = {0, 0};
    if (core.end - core.begin < strand.length)
        count_missed_seeds(seeds, hits, hit, &candidate, strand.length, core, missed);
    int evidence = (core.score + cheap.clips.penalty[0] + cheap.clips.penalty[1]) / context->settings.match;
    bool real = evidence >= min_int(MIN_EVIDENCE, context->settings.seed_length);
    int bound = real ? gapped_bound(context, &cheap, core, missed, segment.score) : segment.score;
    int known = real ? min_int(bound, max_int(segment.score, core.score)) : bound;
    candidate.score = (int16_t)segment.score;
    candidate.bound = (int16_t)bound;
    candidate.expected = (int16_t)(known + (bound - known) * min_int(evidence, TRUSTED_EVIDENCE) / FULL_EVIDENCE);
    candidate.partner_bound = NO_SCORE;
    candidate.partner = 0;
    candidate.begin = (uint16_t)segment.begin;
    candidate.end = (uint16_t)segment.end;
    candidate.edits = (uint16_t)segment.edits;
    candidate.copies = (uint8_t)count_copies(seeds, hits, hit);
    candidates->items[candidates->first_new + number] = candidate;

    if (context->reference.contigs[candidate.contig].is_alt)
        return;
    raise_to(&scores[candidate.read].best, candidate.score);
    raise_to(&candidates->reads[candidate.read].best_bound, candidate.bound);
    raise_key(&scores[candidate.read].best_stretch,
              stretch_key(segment.score, stretch_of(segment.begin, segment.end, candidate.reverse, strand.length)));
}

/* False for a first-round candidate of a read that was seeded again. */
HOST_DEVICE bool is_current(const CandidateList *candidates, uint32_t number) {
    return number >= candidates->reads[candidates->items[number].read].first;
}

HOST_DEVICE int rival_margin(const Settings *settings) {
    return (settings->report == REPORT_ALL_VALID ? ENDLESS_MARGIN : RIVAL_MARGIN) * settings->match;
}

/* Stage, for each read, when seeding ran on another device: its candidates are here, and still number it as they did
 * there. */
HOST_DEVICE void take_seeded_read(const Context *context, const SeededList *seeded, ReadList *reads,
                                  CandidateList *candidates, ReadScores *scores, uint32_t read) {
    cut_read(context, reads, scores, read, seeded->reads[read].length, (TailKind)seeded->reads[read].tail);
    ReadCandidates own = seeded->reads[read].candidates;
    own.first -= seeded->first_candidate;
    candidates->reads[read] = own;
    scores[read] = seeded->reads[read].scores;
    reads->conversions[read] = seeded->reads[read].conversion;
    for (uint32_t i = 0; i < own.count; i++)
        candidates->items[own.first + i].read = read;
}
