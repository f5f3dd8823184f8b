/* The deep DP engine, for pairs of which neither mate is placed. The mates' candidates are joined by insert size, and
 * one that matters only through its partner is aligned under anchors from that partner. */
#pragma once
#include "align/alignments/alignment.h"
#include "align/candidates/candidates.h"
#include "align/dp/dp.h"

HOST_DEVICE int64_t candidate_five_prime(const Candidate *candidate) {
    return candidate->diagonal + (candidate->reverse ? candidate->known_end : candidate->known_begin);
}

/* Stage, for each candidate of a paired batch: finds the partner with the highest bound. */
HOST_DEVICE void join_candidate(const Context *context, CandidateList *candidates, ReadScores *scores,
                                uint32_t number) {
    Candidate *candidate = &candidates->items[number];
    ReadScores *own = &scores[candidate->read];
    const ReadCandidates *mate = &candidates->reads[candidate->read ^ 1];
    if (!is_current(candidates, number) ||
        candidate->bound < best_score(own) - context->settings.unpaired_penalty - rival_margin(&context->settings))
        return;
    int64_t five_prime = candidate_five_prime(candidate);
    MateRange range = mate_range(&context->model, five_prime, candidate->reverse);
    int mate_length = read_length(context, candidate->read ^ 1),
        slack = max_gap(&context->settings, mate_length) + context->model.max_intron;
    int shift = range.reverse ? mate_length : 0;
    const Candidate *partners = &candidates->items[mate->first];
    uint32_t first = first_candidate_from(
        partners, mate->count, candidate_order(range.reverse, candidate->contig, range.first - shift - slack));
    uint32_t end = (uint32_t)min_int64(mate->count, (int64_t)first + MAX_NEIGHBOURS);
    uint64_t last_order = candidate_order(range.reverse, candidate->contig, range.last - shift + slack);
    int partner_bound = NO_SCORE, partner_score = NO_SCORE;
    for (uint32_t i = first; i < end; i++) {
        const Candidate *partner = &partners[i];
        if (candidate_order(partner->reverse, partner->contig, partner->diagonal) > last_order)
            break;
        partner_bound = max_int(partner_bound, partner->bound);
        if (is_proper(&context->model, five_prime, candidate->reverse, candidate_five_prime(partner), partner->reverse))
            partner_score = max_int(partner_score, partner->known);
    }
    candidate->partner_bound = (int16_t)partner_bound;
    if (partner_score > NO_SCORE && !context->reference.contigs[candidate->contig].is_alt)
        raise_to(&own->best_candidate_pair, candidate->known + partner_score);
}

/* What the mate could add to a candidate, with a mate that no seed found taken `doubt` lower. */
HOST_DEVICE int mate_bound(const Context *context, const ReadScores *scores, const Candidate *candidate, int doubt) {
    if (!pairs_mates(context))
        return 0;
    const ReadScores *mate = &scores[candidate->read ^ 1];
    int apart =
        max_int(best_score(mate), unmapped_score(context, candidate->read ^ 1)) - context->settings.unpaired_penalty;
    int rescued = context->settings.rescue ? unseen_bound(mate) - doubt : NO_SCORE;
    return max_int(max_int(apart, rescued), candidate->partner_bound);
}

/* Holds a task's 5' end to where the mate's alignment allows, give or take `slack`. */
HOST_DEVICE void anchor_beside(const Context *context, const Alignment *mate, int slack, DpTask *task) {
    MateRange range = mate_range(&context->model, five_prime_of(mate), mate->reverse);
    range.first -= slack;
    range.last += slack;
    anchor_task(task, range);
}

/* For an alignment that matters only through its partner, whose own DP may yet move its end by `reach`. */
HOST_DEVICE void anchor_to_partner(const Context *context, const ReadScores *scores, const AlignmentList *alignments,
                                   const RescueList *rescues, uint32_t slot, int reach, DpTask *task) {
    const Alignment *alignment = &alignments->items[slot];
    if (rescues->partners[slot] != NO_SLOT &&
        alignment->score < best_score(&scores[alignment->read]) - rival_margin(&context->settings))
        anchor_beside(context, &alignments->items[rescues->partners[slot]], reach, task);
}
