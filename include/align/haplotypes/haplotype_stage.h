/* Alignments meet the haplotypes after DP and before pairing, so that a locus and its versions are one place. */
#pragma once
#include "align/haplotypes/alt_contigs.h"
#include "align/haplotypes/insertions.h"

/* Stage, for each alignment slot. The modes that promise a number of edits against the reference see only that. */
HOST_DEVICE void lift_alignment(const Context *context, AlignmentList *alignments, CigarList *cigars, uint32_t slot) {
    Alignment *alignment = &alignments->items[slot];
    alignment->scored_on = ON_REFERENCE; /* in an empty slot too */
    if (alignment->score == NO_SCORE)
        return;
    bool lifts = !searches_edits(&context->settings) && alignment->score >= paired_threshold(context, alignment->read);
    if (holds_insertions(context, alignment->contig)) {
        if (!lifts || !lift_from_insertion(context, alignment, cigars))
            alignment->score = NO_SCORE;
    } else if (lifts && context->haplotypes.alt_block_count > 0 && is_on_alt(context, alignment)) {
        lift_from_alt(context, alignment, cigars);
    } else if (lifts && context->haplotypes.windows) {
        fit_to_panel(context, alignment, cigars);
    }
}
