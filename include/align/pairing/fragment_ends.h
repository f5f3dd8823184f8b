/* A read can't reach beyond its fragment, which ends at its mate's 5' end. Reads are chained before they are paired, so
 * an intron may carry one past that end: when its last bases fit several exons, or the intron too, or are foreign. */
#pragma once
#include "align/chains/exons.h"

/* How far a position lies beyond the fragment's end, in the read's direction. */
HOST_DEVICE int64_t beyond_mate(const Alignment *mate, int64_t position) {
    return mate->reverse ? position - five_prime_of(mate) : five_prime_of(mate) - position;
}

/* What the alignment may lose for staying in its fragment, or -1 if no intron takes it out. That is what mates lose by
 * being apart, but a new intron with no motif is never believed against a mate. A mate's first few bases may lie in an
 * intron by chance. */
HOST_DEVICE int tolerable_loss(const Context *context, const Alignment *alignment, const Alignment *mate) {
    for (RunWalk walk = ZEROED; next_run(alignment, &walk);) {
        int64_t start = walk.run.diagonal + walk.run.begin - walk.gap;
        int64_t depth = -beyond_mate(mate, mate->reverse ? start : start + walk.gap);
        if (!walk.is_intron || depth < FLANK_BASES || depth > walk.gap)
            continue;
        bool is_credible = intron_motif(&context->reference, start, walk.gap) != MOTIF_OTHER ||
                           find_junction(&context->junctions, start, walk.gap);
        return is_credible ? context->settings.unpaired_penalty : alignment->score;
    }
    return -1;
}

/* The alignment's runs and the known exons beside them, as far as they lie in the fragment. */
HOST_DEVICE void list_inner_waypoints(const Context *context, const Strand *strand, const Alignment *alignment,
                                      const Alignment *mate, Waypoints *list) {
    start_waypoints(list, alignment->read, alignment->contig, alignment->reverse, first_diagonal(alignment),
                    score_threshold(context, alignment->read));
    for (RunWalk walk = ZEROED; next_run(alignment, &walk);)
        add_own_run(context, list, walk.run);
    add_known_exons(context, strand, list);
    int kept = 0;
    for (int i = 0; i < list->count; i++)
        if (beyond_mate(mate, list->diagonal + list->items[i].shift + list->items[i].row) <= 0)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

/* The new CIGAR takes the old one's place. The likelihood stays, as the place is the same. */
HOST_DEVICE void keep_within_mate(const Context *context, const Alignment *mate, Alignment *alignment) {
    int loss = alignment->cigar && alignment->scored_on == ON_REFERENCE ? tolerable_loss(context, alignment, mate) : -1;
    if (loss < 0)
        return;
    Strand strand = strand_of(context, alignment->read, alignment->reverse);
    Waypoints list;
    list_inner_waypoints(context, &strand, alignment, mate, &list);
    if (list.count == 0)
        return;
    Chain chain = best_chain(context, &strand, &list);
    if (chain.score < max_int(1, alignment->score - loss))
        return;
    MatchRuns runs;
    int score = list_runs(context, &strand, &list, chain, &runs), count = count_operations(context, &runs);
    if (count > alignment->cigar_length)
        return;
    set_runs(context, &strand, &runs, alignment, count ? (uint32_t *)alignment->cigar : NULL);
    alignment->score = (int16_t)score;
}

/* Stage, for each pair of spliced reads. */
HOST_DEVICE void keep_in_fragment(const Context *context, const uint32_t *primaries, AlignmentList *alignments,
                                  uint32_t fragment) {
    for (uint32_t read = 2 * fragment; read < 2 * fragment + 2; read++)
        if (context->model.orientation == ORIENTATION_FR && primaries[read] != NO_SLOT &&
            primaries[read ^ 1] != NO_SLOT &&
            are_proper(context, &alignments->items[primaries[read]], &alignments->items[primaries[read ^ 1]]))
            keep_within_mate(context, &alignments->items[primaries[read ^ 1]], &alignments->items[primaries[read]]);
}
