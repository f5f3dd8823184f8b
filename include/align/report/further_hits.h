/* The hits that a large -h, or -a, lists beyond a read's alignments. Every read is then seeded twice. What that finds
 * for a read that was already settled is only listed, without gaps, so that reporting more never moves a read. */
#pragma once
#include "align/candidates/candidates.h"
#include "align/pairing/primaries.h"

/* The raw score that another hit needs in order to be listed. */
HOST_DEVICE int least_listed_score(const Evidence *evidence, uint32_t primary) {
    int percent = evidence->context->settings.secondary_records ? SECONDARY_PERCENT : ALTERNATIVE_PERCENT;
    return (percent * evidence->likelihoods[primary].raw_score + 99) / 100;
}

HOST_DEVICE bool is_near(const Candidate *candidate, bool reverse, uint32_t contig, int64_t diagonal) {
    return candidate->reverse == reverse && candidate->contig == contig &&
           distance(candidate->diagonal, diagonal) < BAND;
}

/* Whether a neighbour, or one of the read's alignments, is the same place. */
HOST_DEVICE bool is_listed_already(const Evidence *evidence, const ReadSlots *slots, const Candidate *listed,
                                   uint32_t count, uint32_t number) {
    const Candidate *own = &listed[number];
    for (int step = -1; step <= 1; step += 2)
        for (uint32_t i = number + (uint32_t)step;
             i < count && is_near(&listed[i], own->reverse, own->contig, own->diagonal); i += (uint32_t)step)
            if (listed[i].score > own->score)
                return true;
    for (int i = 0; i < slots->count; i++) {
        const Alignment *other = &evidence->alignments[slot_at(slots, i)];
        if (has_likelihood(evidence, slot_at(slots, i)) &&
            (is_near(own, other->reverse, other->contig, first_diagonal(other)) ||
             is_near(own, other->reverse, other->contig, last_diagonal(other))))
            return true;
    }
    return false;
}

/* Finds the next further hit from the read's candidate `*number` on, and moves that past it. False at the end. */
HOST_DEVICE bool next_further_hit(const Evidence *evidence, const ReadSlots *slots, const CandidateList *candidates,
                                  uint32_t primary, uint32_t *number, Alignment *hit) {
    const Context *context = evidence->context;
    if (!lists_further_hits(&context->settings))
        return false;
    uint32_t read = evidence->alignments[primary].read;
    const ReadCandidates *own = &candidates->reads[read];
    const Candidate *listed = &candidates->items[own->first_listed];
    int least = max_int(score_threshold(context, read), least_listed_score(evidence, primary));
    while (*number < own->listed) {
        const Candidate *candidate = &listed[(*number)++];
        *hit = ungapped_alignment(read, candidate->contig, candidate->reverse, candidate->diagonal,
                                  candidate_segment(candidate));
        if (alignment_raw_score(context, hit) >= least && !holds_insertions(context, hit->contig) &&
            same_part(alignment_interval(context, hit), slot_interval(evidence, primary)) &&
            !is_listed_already(evidence, slots, listed, own->listed, *number - 1))
            return true;
    }
    return false;
}
