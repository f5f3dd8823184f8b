/* Which reads get the second, sensitive round of seeding: those for which a place that the first missed could matter.
 */
#pragma once
#include "align/candidates/candidates.h"

/* The disjoint seeds that hit the read's best candidate, and had all their hits taken. Another place that escaped them
 * differs from this one inside each, so it is that many mismatches behind, however many the read itself has. */
HOST_DEVICE int supporting_seeds(const SeedList *seeds, const HitList *hits, const CandidateList *candidates,
                                 const ReadScores *scores, uint32_t read) {
    if (best_score(&scores[read]) == NO_SCORE)
        return 0;
    uint32_t hit = hits->first_hits[best_candidate(candidates, scores, read)];
    const Seed *own = seeds_of_key(seeds, hits->sorted[hit]);
    int count = 0;
    for (uint64_t near = seeds->disjoint[read] & nearby_seeds(hits, hit, BAND_REACH); near; near &= near - 1)
        count += own[lowest_bit(near)].quota == own[lowest_bit(near)].count;
    return count;
}

/* Whether no missed place betters the read's best, and that stands for more copies than the second round could take.
 * Its MAPQ is then 0, or comes from its mate, and a larger sample of the copies would only serve a list of them. */
HOST_DEVICE bool is_lost_in_repeat(const Context *context, const CandidateList *candidates, const ReadScores *scores,
                                   uint32_t read) {
    const Settings *settings = &context->settings;
    return best_score(&scores[read]) >= max_int(NO_SCORE + 1, unseen_bound(&scores[read])) && !lists_hits(settings) &&
           !lists_places(settings) &&
           candidates->items[best_candidate(candidates, scores, read)].copies >
               log_of(WHOLE_SEED_HITS) - log_of(LAST_SAMPLE);
}

/* A pair is settled when no pair of two missed places could matter, since rescue finds a missed mate beside a seen one.
 */
HOST_DEVICE bool is_settled(const Context *context, const SeedList *seeds, const HitList *hits,
                            const CandidateList *candidates, const ReadScores *scores, uint32_t read) {
    const Settings *settings = &context->settings;
    const ReadScores *own = &scores[read];
    int lead = SURE_LEAD * settings->match;
    if (best_score(own) >= unseen_bound(own) + lead || is_lost_in_repeat(context, candidates, scores, read))
        return true;
    int supporting = supporting_seeds(seeds, hits, candidates, scores, read);
    if (pairs_mates(context) && settings->rescue) {
        const ReadScores *mate = &scores[read ^ 1];
        int apart = unseen_bound(own) + best_score(mate) - settings->unpaired_penalty;
        if (best_pair_score(own) >= max_int(unseen_bound(own) + unseen_bound(mate), apart) + lead)
            return true;
        if (best_pair_score(own) >= best_score(own) + best_score(mate))
            supporting += supporting_seeds(seeds, hits, candidates, scores, read ^ 1);
    }
    return supporting >= SUPPORTING_SEEDS;
}

/* Stage, for each read, after the first round. */
HOST_DEVICE void triage_read(const Context *context, const SeedList *seeds, const HitList *hits,
                             const ReadScores *scores, CandidateList *candidates, NumberList *reseeded, uint32_t read) {
    const Settings *settings = &context->settings;
    int length = read_length(context, read);
    bool settled = !may_be_split(context, scores, read) && !lists_every_hit(settings) &&
                   is_settled(context, seeds, hits, candidates, scores, read);
    candidates->reads[read].is_settled = settled;
    if (length >= MIN_RESEED_LENGTH && (!settled || lists_further_hits(settings)))
        reseeded->items[claim(reseeded->count, 1)] = read;
}
