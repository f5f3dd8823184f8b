/* Which alignments get a DP in a window, after the band: those that a gap too long for the band could better. The
 * window reaches as far as any gap that outscores a clip. */
#pragma once
#include "align/engines/deep_dp.h"
#include "align/engines/half_end.h"

/* Whether a piece of the read that matches nowhere in the band does within `reach` of it. */
HOST_DEVICE bool has_distant_piece(const Context *context, const Strand *strand, int64_t diagonal, int reach) {
    const Pieces pieces = pieces_of(strand);
    for (int piece = 0; piece < pieces.count; piece++) {
        int offset = piece_offset(pieces, piece);
        if (piece_diagonals(context, strand, offset, diagonal - BAND_REACH) & low_bits(BAND))
            continue;
        for (int from = -reach; from <= reach; from += FILTER_DIAGONALS)
            if (piece_diagonals(context, strand, offset, diagonal + from) & low_bits(reach + 1 - from))
                return true;
    }
    return false;
}

HOST_DEVICE bool may_hold_long_gap(const Context *context, const ReadScores *scores, const Alignment *alignment,
                                   int min_score) {
    const Settings *settings = &context->settings;
    int cost = min_int(gap_cost(settings, GAP_DELETION, BAND_REACH), gap_cost(settings, GAP_INSERTION, BAND_REACH));
    if (perfect_score(context, alignment->read) - cost < min_score)
        return false;
    /* Two gaps and a poor score may be the band's way round an insertion and a deletion that it can't hold. */
    if (alignment->cigar_length >= 5 && alignment->score >= scores[alignment->read].best &&
        perfect_score(context, alignment->read) - 2 * cost >= min_score)
        return true;
    Strand strand = strand_of(context, alignment->read, alignment->reverse);
    /* The best alignment's clip is always tried, as a short end with a mismatch may hold no piece. */
    for (int side = 0; side < 2 && alignment->score >= scores[alignment->read].best && stands_alone(context, alignment);
         side++) {
        int clipped = side ? strand.length - alignment->end : alignment->begin;
        if (clipped > 0 && clipped * settings->match + strand.clips.penalty[side] > cost)
            return true;
    }
    return has_distant_piece(context, &strand, first_diagonal(alignment),
                             min_int(max_gap(settings, strand.length), gap_reach(context, alignment->read, min_score)));
}

/* Stage, for each alignment slot. */
HOST_DEVICE void plan_wide_dp(const Context *context, const ReadScores *scores, const AlignmentList *alignments,
                              const RescueList *rescues, TaskList *tasks, uint32_t slot) {
    const Settings *settings = &context->settings;
    const Alignment *alignment = &alignments->items[slot];
    if (alignment->wide_dp == WIDE_DP_NEVER)
        return;
    int min_score = max_int(alignment->score + 1, alignment->least_useful);
    if (alignment->wide_dp == WIDE_DP_IF_GAP && !may_hold_long_gap(context, scores, alignment, min_score))
        return;
    int reach =
        alignment->role == ROLE_COMPETING ? max_gap(settings, read_length(context, alignment->read)) : (int)BAND_REACH;
    DpTask task = diagonal_task(context, alignment, slot, first_diagonal(alignment), reach, min_score);
    if (slot >= alignments->seeded)
        anchor_beside(context, &alignments->items[(slot - alignments->seeded) / RESCUE_SLOTS], 0, &task);
    else if (pairs_mates(context))
        anchor_to_partner(context, scores, alignments, rescues, slot, reach, &task);
    add_task(tasks, task);
}
