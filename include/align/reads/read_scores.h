/* What the stages have so far found out about a read's best places. */
#pragma once
#include "align/reads/strand.h"

HOST_DEVICE ReadScores scores_before_seeding(const Context *context, uint32_t read) {
    ReadScores scores = {0,        2 * NO_SCORE, NO_SCORE, 2 * NO_SCORE, (int16_t)perfect_score(context, read),
                         NO_SCORE, NO_LIKELIHOOD};
    return scores;
}

/* From the top, in 16 bits each: a candidate's known score, its interval of the read, its number among the read's. */
HOST_DEVICE uint64_t best_key(int score, ReadInterval interval, uint32_t number) {
    return (uint64_t)(score - NO_SCORE) << 48 | (uint64_t)interval.begin << 32 | (uint64_t)interval.end << 16 | number;
}

HOST_DEVICE ReadInterval best_interval(const ReadScores *scores) {
    ReadInterval interval = {(int)(scores->best_candidate >> 32 & 0xffff),
                             (int)(scores->best_candidate >> 16 & 0xffff)};
    return interval;
}

HOST_DEVICE int best_score(const ReadScores *scores) {
    return max_int((int)(scores->best_candidate >> 48) + NO_SCORE, scores->best_alignment);
}

HOST_DEVICE int best_pair_score(const ReadScores *scores) {
    return max_int(scores->best_candidate_pair, scores->best_aligned_pair);
}

/* About the most that a place which is in no list could score. */
HOST_DEVICE int unseen_bound(const ReadScores *scores) {
    return max_int(scores->unseeded_bound, scores->best_cut);
}

/* Whether its best candidate leaves an end of the read that could reach -T elsewhere. Up to half of such a part may be
 * bases that the candidate has too. */
HOST_DEVICE bool may_be_split(const Context *context, const ReadScores *scores, uint32_t read) {
    ReadInterval best = best_interval(&scores[read]);
    return 2 * max_int(best.begin, read_length(context, read) - best.end) * context->settings.match >
           score_threshold(context, read);
}
