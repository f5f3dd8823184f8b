/* An alignment becomes its whole chain after its DP in a band, and before it is paired or rated. */
#pragma once
#include "align/chains/exons.h"

/* Whether a gap that the chain lacks could still better it: that would have to replace a clip or some mismatches. */
HOST_DEVICE bool may_lack_gap(const Context *context, const Strand *strand, const MatchRuns *runs) {
    int unfit = strand->length - (runs->rows.end - runs->rows.begin);
    for (const MatchRun *run = runs->items; run < runs->items + runs->count; run++)
        unfit += count_unfit(context, strand, run->diagonal, run->begin, run->end);
    return unfit >= INNER_GAP_EDITS;
}

/* A chain mustn't cost a read its place. But a mate that is already below -T has only its pair to lose. */
HOST_DEVICE int least_chain_score(const Context *context, const Alignment *alignment) {
    bool needs_pair = pairs_mates(context) && !stands_alone(context, alignment);
    return needs_pair ? least_mate_score(context, alignment->read) : score_threshold(context, alignment->read);
}

/* Makes the alignment its best chain, through known junctions and any `candidates`. With `searches`, that may also use
 * diagonals that nothing has pointed to. */
HOST_DEVICE void take_best_chain(const Context *context, const CandidateList *candidates, bool searches,
                                 Alignment *alignment, CigarList *cigars) {
    const Settings *settings = &context->settings;
    Strand strand = strand_of(context, alignment->read, alignment->reverse);
    ReadInterval rows = {alignment->begin, alignment->end};
    Waypoints list;
    start_waypoints(&list, alignment->read, alignment->contig, alignment->reverse, first_diagonal(alignment),
                    least_chain_score(context, alignment));
    if (candidates && has_room_for_link(settings, &strand, rows)) {
        const ReadCandidates *own = &candidates->reads[list.read];
        uint64_t order = candidate_order(list.reverse, list.contig, list.diagonal);
        add_seeded_waypoints(context, candidates,
                             first_candidate_from(&candidates->items[own->first], own->count, order), rows, &list);
    }
    if (searches)
        add_piece_waypoints(context, &strand, alignment, &list);
    if (searches && splices(settings))
        add_new_exons(context, &strand, alignment, &list);
    if (list.count == 0 && context->junctions.count == 0)
        return;
    int others = list.count;
    for (RunWalk walk = ZEROED; next_run(alignment, &walk);)
        add_own_run(context, &list, walk.run);
    if (others + add_known_exons(context, &strand, &list) == 0 && !list.overflowed)
        return;
    alignment->needs_window |= list.overflowed && searches;
    Chain chain = best_chain(context, &strand, &list);
    if (chain.score + (chain.support > 0) <= alignment->score)
        return;
    MatchRuns runs;
    int score = list_runs(context, &strand, &list, chain, &runs);
    if (score < alignment->score || !take_runs(context, &strand, &runs, alignment, cigars))
        return;
    alignment->score = (int16_t)score;
    alignment->needs_window |= searches && may_lack_gap(context, &strand, &runs);
}

/* Known junctions explain most spliced reads, so they come first, and the search is for what they leave. A new exon
 * that a seed found far away then competes with those that the search finds nearer. The few alignments that a further
 * link could better are listed, so that on a GPU no thread waits for a neighbour's search. */
HOST_DEVICE void open_chain(const Context *context, const CandidateList *candidates, AlignmentList *alignments,
                            CigarList *cigars, NumberList *unfinished, uint32_t slot) {
    const Settings *settings = &context->settings;
    Alignment *alignment = &alignments->items[slot];
    if (splices(settings))
        take_best_chain(context, alignment->seeks_pieces ? NULL : candidates, false, alignment, cigars);
    int most = perfect_score(context, alignment->read) -
               (splices(settings) ? least_gap_cost(settings) : least_link_cost(settings));
    bool is_clipped = alignment->end - alignment->begin < read_length(context, alignment->read);
    if (!searches_edits(settings) && most >= max_int(alignment->score + 1, alignment->least_useful) &&
        (alignment->seeks_pieces || (!splices(settings) && is_clipped)))
        unfinished->items[claim(unfinished->count, 1)] = slot;
}

/* Stage, for each seeded alignment. */
HOST_DEVICE void chain_alignment(const Context *context, const CandidateList *candidates, AlignmentList *alignments,
                                 CigarList *cigars, NumberList *unfinished, uint32_t slot) {
    if (alignments->items[slot].score != NO_SCORE)
        open_chain(context, candidates, alignments, cigars, unfinished, slot);
}

/* Stage, for each rescue window: its best diagonal. */
HOST_DEVICE void chain_rescued(const Context *context, const CandidateList *candidates, const RescueList *rescues,
                               AlignmentList *alignments, CigarList *cigars, NumberList *unfinished, uint32_t number) {
    uint32_t slot = rescue_slot(alignments, rescues->placed.items[number]);
    const Alignment *found = &alignments->items[slot];
    if (found->seeks_pieces || (splices(&context->settings) && found->score >= paired_threshold(context, found->read)))
        open_chain(context, candidates, alignments, cigars, unfinished, slot);
}

/* Stage, for each place that the list of unfinished chains may have. */
HOST_DEVICE void finish_chain(const Context *context, const CandidateList *candidates, const NumberList *unfinished,
                              AlignmentList *alignments, CigarList *cigars, uint32_t number) {
    if (number >= *unfinished->count)
        return;
    Alignment *alignment = &alignments->items[unfinished->items[number]];
    take_best_chain(context, candidates, alignment->seeks_pieces, alignment, cigars);
}
