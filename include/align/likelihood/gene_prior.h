/* A gene against its processed pseudogenes. Those are copies of its mRNA, so a spliced read fits them with no intron,
 * but few are transcribed. */
#pragma once
#include "align/alignments/alignment.h"

/* A new intron's cost keeps a read's end from finding an exon by chance. Between two long exons, which don't run on
 * into the intron as the copies of a repeat would, it is no accident, and counts little against a place. Otherwise a
 * pseudogene would take all of the junction's reads, and it would never be learned. A learned one counts nothing. */
HOST_DEVICE int intron_correction(const Context *context, const Strand *strand, const Alignment *alignment,
                                  RunWalk walk) {
    const Settings *settings = &context->settings;
    int at = walk.run.begin;
    int64_t before = walk.run.diagonal - walk.gap;
    const Junction *known = find_junction(&context->junctions, before + at, walk.gap);
    if (known)
        return score_likelihood(settings, known_intron_cost(settings, known));
    if (min_int(at - alignment->begin, alignment->end - at) < FLANK_BASES ||
        intron_motif(&context->reference, before + at, walk.gap) == MOTIF_OTHER)
        return 0;
    int unfit = count_unfit(context, strand, before, at, at + FLANK_BASES) +
                count_unfit(context, strand, walk.run.diagonal, at - FLANK_BASES, at);
    int cost = new_intron_cost(settings, walk.gap, MOTIF_GT_AG) - LEARNED_JUNCTION_COST * settings->match;
    return unfit >= FLANK_BASES ? score_likelihood(settings, cost) : 0;
}

HOST_DEVICE bool is_near_junction(const JunctionTable *table, const Alignment *alignment) {
    for (int side = 0; side < 2; side++) {
        uint32_t next = first_junction_from(table, side, max_int64(0, alignment->start - GENE_REACH));
        if (next < table->count &&
            junction_end(&table->by_side[side].items[next], side) <= alignment->start + alignment->span + GENE_REACH)
            return true;
    }
    return false;
}

/* A place near a junction is preferred, but by less than PLACE_MARGIN, so a copy that fits as well is still listed. It
 * is not when the read crosses a junction whose other reads show that the sample has little RNA from any copy. */
HOST_DEVICE int gene_prior(const Context *context, const Alignment *alignment) {
    const JunctionTable *table = &context->junctions;
    if (table->count == 0)
        return 0;
    int prior = GENE_PRIOR / (int)reads_a_fragment(context);
    for (RunWalk walk = ZEROED; alignment->cigar && next_run(alignment, &walk);) {
        int64_t exon = walk.run.diagonal + walk.run.begin;
        const Junction *known = walk.is_intron ? find_junction(table, exon - walk.gap, walk.gap) : NULL;
        if (known && known->outnumbers_copies)
            return prior + SILENT_COPY_PRIOR;
    }
    return is_near_junction(table, alignment) ? prior : 0;
}
