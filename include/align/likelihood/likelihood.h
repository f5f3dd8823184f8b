/* How likely each alignment makes its read. */
#pragma once
#include "align/likelihood/gene_prior.h"
#include "align/likelihood/short_reads.h"

/* A bit for each mismatch among the rows from `row` on and before `end`. An N is none. */
HOST_DEVICE uint64_t certain_mismatches(const Context *context, const Strand *strand, int64_t diagonal, int row,
                                        int end) {
    MismatchMask mask = mismatch_mask(context, strand, diagonal, row, end);
    return mask.unfit & ~mask.ambiguous;
}

/* What a mismatch costs less than its score says, for its quality. */
HOST_DEVICE int base_correction(const Context *context, const Alignment *alignment, int row) {
    const Settings *settings = &context->settings;
    return score_likelihood(settings, settings->match + settings->mismatch) -
           mismatch_penalty(settings, base_quality(context, alignment->read, alignment->reverse, row));
}

/* The same for a run of aligned bases. An N in the reference, as at a masked SNP, says nothing against a place, and so
 * counts as a match. */
HOST_DEVICE int run_correction(const Context *context, const Strand *strand, const Alignment *alignment, MatchRun run) {
    const Settings *settings = &context->settings;
    int correction = 0;
    for (int row = run.begin; row < run.end; row += 64) {
        MismatchMask mask = mismatch_mask(context, strand, run.diagonal, row, run.end);
        for (uint64_t differs = mask.unfit & ~mask.ambiguous; differs; differs &= differs - 1)
            correction += base_correction(context, alignment, row + lowest_bit(differs));
        if (mask.ambiguous)
            correction += popcount64(mask.ambiguous & ~bases_from(strand->words, row).ambiguous) *
                          score_likelihood(settings, settings->match - AMBIGUOUS_SCORE);
    }
    return correction;
}

/* A gap can often slide past a mismatch with no change in score, which makes another base the mismatch. Gaps are
 * leftmost, so the two copies of an inverted repeat would be charged for different bases. This is what the correction
 * gains at the best such place of the gap before `run`. */
HOST_DEVICE int sliding_correction(const Context *context, const Strand *strand, const Alignment *alignment,
                                   MatchRun run, int gap) {
    int inserted = max_int(0, -gap), row = run.begin - inserted;
    uint64_t lost = certain_mismatches(context, strand, run.diagonal, run.begin, run.end - 1);
    uint64_t gained = lost ? certain_mismatches(context, strand, run.diagonal - gap, row, run.end - 1 - inserted) : 0;
    int best = 0;
    for (int more = 0, correction = 0; (lost | gained) && more <= popcount64(lost);) {
        int at = lowest_bit(lost | gained);
        if (gained >> at & 1)
            more++, correction += base_correction(context, alignment, row + at);
        if (lost >> at & 1)
            more--, correction -= base_correction(context, alignment, run.begin + at);
        lost &= ~low_bits(at + 1);
        gained &= ~low_bits(at + 1);
        best = more == 0 ? max_int(best, correction) : best;
    }
    return best;
}

/* What a gap costs less than its link says: O + E (1 + 1.5 log2 n) is likelier even than that. */
HOST_DEVICE int gap_correction(const Settings *settings, int gap) {
    int length = max_int(gap, -gap), extend = settings->gap_extend[gap > 0 ? GAP_DELETION : GAP_INSERTION];
    int extensions = (length - 1) * ONE_BIT, likely = GAP_POWER_HALVES * log_of((uint64_t)length) / 2;
    return score_likelihood(settings, extend * max_int(0, extensions - likely)) / ONE_BIT -
           score_likelihood(settings, link_discount(settings, gap));
}

HOST_DEVICE int alignment_likelihood(const Context *context, const Alignment *alignment) {
    int likelihood = score_likelihood(&context->settings, alignment->score);
    if ((alignment->edits == 0 && !alignment->cigar) || !uses_qualities(&context->settings) ||
        alignment->scored_on != ON_REFERENCE)
        return likelihood + alignment->correction;
    Strand strand = strand_of(context, alignment->read, alignment->reverse);
    for (RunWalk walk = ZEROED; next_run(alignment, &walk);) {
        likelihood += run_correction(context, &strand, alignment, walk.run);
        if (walk.is_intron)
            likelihood += intron_correction(context, &strand, alignment, walk);
        else if (walk.gap)
            likelihood += gap_correction(&context->settings, walk.gap) +
                          sliding_correction(context, &strand, alignment, walk.run, walk.gap);
    }
    return likelihood;
}

/* Whether `other` is the same locus found again, and the one to keep. It is when the two share their first or last
 * diagonal. A poorer alignment a few bases off, as a short tandem repeat gives, is no other place for the read either.
 */
HOST_DEVICE bool supersedes(const Context *context, const Alignment *other, const Alignment *alignment) {
    if (other->score < alignment->score || other->reverse != alignment->reverse || other->contig != alignment->contig)
        return false;
    int64_t shift = min_int64(distance(first_diagonal(other), first_diagonal(alignment)),
                              distance(last_diagonal(other), last_diagonal(alignment)));
    int longer = (other->end - other->begin) - (alignment->end - alignment->begin);
    bool rivals = same_part(alignment_interval(context, other), alignment_interval(context, alignment));
    if (other->score == alignment->score) /* the one that explains more of the read */
        return shift == 0 && rivals && (longer ? longer > 0 : other < alignment);
    bool near =
        shift <= (uses_qualities(&context->settings) ? read_length(context, alignment->read) / SAME_LOCUS_DIVISOR : 0);
    bool inside = other->cigar && alignment->start >= other->start && alignment->begin >= other->begin &&
                  alignment->start + alignment->span <= other->start + other->span && alignment->end <= other->end;
    return inside || (near && rivals);
}

HOST_DEVICE bool is_superseded(const Context *context, const AlignmentList *alignments, const Alignment *alignment) {
    ReadSlots slots = slots_of(context, alignments, alignment->read);
    int reach = 2 * read_length(context, alignment->read); /* two on nearly one diagonal are closer than this */
    bool found = false;
    for (int from = 0; from < slots.count && !found; from = block_end(&slots, from))
        for (uint64_t near = near_slots(alignments, &slots, from, alignment, reach); near && !found; near &= near - 1)
            found = supersedes(context, &alignments->items[slot_at(&slots, from + lowest_bit(near))], alignment);
    return found;
}

/* Stage, for each alignment slot: gives it its likelihood. */
HOST_DEVICE void rate_alignment(const Context *context, const AlignmentList *alignments, Likelihood *likelihoods,
                                uint32_t slot) {
    const Alignment *alignment = &alignments->items[slot];
    Likelihood own = {NO_LIKELIHOOD, false, false, NO_SCORE, 0, 0};
    if (alignment->score != NO_SCORE && stands_paired(context, alignment) && is_within_edit_limit(context, alignment) &&
        !is_superseded(context, alignments, alignment)) {
        own.value = alignment_likelihood(context, alignment) + gene_prior(context, alignment);
        own.stands_alone = stands_alone(context, alignment);
        own.is_on_alt = is_on_alt(context, alignment);
        own.raw_score = (int16_t)reported_score(context, alignment);
        ReadInterval interval = alignment_interval(context, alignment);
        own.begin = (uint16_t)interval.begin, own.end = (uint16_t)interval.end;
    }
    likelihoods[slot] = own;
}
