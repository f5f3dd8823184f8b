/* An alignment becomes its whole chain after its DP in a band, and before it is paired or rated. */
#pragma once
#include "align/chains/waypoints.h"

/* Whether a gap that the chain lacks could still better it: that would have to replace a clip or some mismatches. */
HOST_DEVICE bool may_lack_gap(const Context *context, const Strand *strand, const MatchRuns *runs) {
    int unfit = strand->length - (runs->rows.end - runs->rows.begin);
    for (const MatchRun *run = runs->items; run < runs->items + runs->count; run++)
        unfit += count_unfit(context, strand, run->diagonal, run->begin, run->end);
    return unfit >= INNER_GAP_EDITS;
}

HOST_DEVICE void chain_slot(const Context *context, const CandidateList *candidates, Alignment *alignment,
                            CigarList *cigars) {
    const Settings *settings = &context->settings;
    int needed = max_int(alignment->score + 1, alignment->least_useful);
    if (!makes_chains(settings) || perfect_score(context, alignment->read) - least_link_cost(settings) < needed)
        return;
    Strand strand = strand_of(context, alignment->read, alignment->reverse);
    ReadInterval rows = {alignment->begin, alignment->end};
    Waypoints list;
    start_waypoints(&list, alignment->read, alignment->contig, alignment->reverse, first_diagonal(alignment));
    if (has_room_for_link(settings, &strand, rows)) {
        const ReadCandidates *own = &candidates->reads[list.read];
        uint64_t order = candidate_order(list.reverse, list.contig, list.diagonal);
        add_seeded_waypoints(context, candidates,
                             first_candidate_from(&candidates->items[own->first], own->count, order), rows, &list);
    }
    if (alignment->seeks_pieces)
        add_piece_waypoints(context, &strand, alignment, &list);
    if (list.count == 0)
        return;
    for (RunWalk walk = ZEROED; next_run(alignment, &walk);)
        add_own_run(&list, walk.run);
    alignment->needs_window |= list.overflowed && alignment->seeks_pieces;
    Chain chain = best_chain(context, &strand, &list);
    if (chain.score <= alignment->score)
        return;
    MatchRuns runs;
    int score = list_runs(context, &strand, &list, chain, &runs);
    if (!take_runs(context, &strand, &runs, alignment, cigars))
        return;
    alignment->score = (int16_t)score;
    alignment->needs_window |= alignment->seeks_pieces && may_lack_gap(context, &strand, &runs);
}

/* Stage, for each seeded alignment. */
HOST_DEVICE void chain_alignment(const Context *context, const CandidateList *candidates, AlignmentList *alignments,
                                 CigarList *cigars, uint32_t slot) {
    if (alignments->items[slot].score != NO_SCORE)
        chain_slot(context, candidates, &alignments->items[slot], cigars);
}

/* Stage, for each rescue window: its best diagonal. */
HOST_DEVICE void chain_rescued(const Context *context, const CandidateList *candidates, const RescueList *rescues,
                               AlignmentList *alignments, CigarList *cigars, uint32_t number) {
    Alignment *found = &alignments->items[rescue_slot(alignments, rescues->placed.items[number])];
    if (found->seeks_pieces)
        chain_slot(context, candidates, found, cigars);
}
