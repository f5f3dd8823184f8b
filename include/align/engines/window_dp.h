/* DP in a window, for an alignment that no band can hold: its band meets an N or a contig's end, or it is a chain that
 * may lack a short gap between its links or at an end. No window holds an intron. */
#pragma once
#include "align/engines/deep_dp.h"

/* Stage, for each alignment slot. */
HOST_DEVICE void plan_window(const Context *context, const ReadScores *scores, const AlignmentList *alignments,
                             const RescueList *rescues, TaskList *tasks, uint32_t slot) {
    const Alignment *alignment = &alignments->items[slot];
    /* A seeded one has no score yet where -L forbids the clip at a contig's end. */
    bool is_empty = alignment->score == NO_SCORE && slot >= alignments->seeded;
    if (is_empty || !alignment->needs_window || covered_bases(context, alignment) < alignment->span)
        return;
    int length = read_length(context, alignment->read);
    int min_score = max_int(alignment->score + 1, alignment->least_useful) - link_discounts(context, alignment);
    int reach = alignment->seeks_pieces && alignment->cigar ? max_gap(&context->settings, length) : (int)BAND_REACH;
    reach = min_int(reach, gap_reach(context, alignment->read, min_score));
    DpTask task = window_task(context, alignment, slot, first_diagonal(alignment) - reach,
                              last_diagonal(alignment) + length + reach, min_score);
    if (slot >= alignments->seeded)
        anchor_beside(context, &alignments->items[(slot - alignments->seeded) / RESCUE_SLOTS], 0, &task);
    else if (pairs_mates(context))
        anchor_to_partner(context, scores, alignments, rescues, slot, reach, &task);
    add_task(tasks, task);
}
