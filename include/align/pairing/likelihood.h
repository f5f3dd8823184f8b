/* How likely each alignment makes its read. */
#pragma once
#include "align/mapq/short_reads.h"

/* The report modes promise the best by score, so only the default one looks at qualities, gaps' lengths and inserts. */
HOST_DEVICE bool uses_qualities(const Settings *settings) {
    return settings->report == REPORT_BEST && settings->max_mismatches < 0;
}

/* What the mismatches in a run of aligned bases cost less than their score says, for their qualities. */
HOST_DEVICE int mismatch_refund(const Context *context, const Alignment *alignment, int row, int64_t position,
                                int length) {
    const Settings *settings = &context->settings;
    const BaseWord *words = strand_words(context, alignment->read, alignment->reverse);
    Conversion conversion = alignment_conversion(context, alignment);
    int refund = 0, charged = score_likelihood(settings, settings->match + settings->mismatch);
    for (int offset = 0; offset < length; offset += 64) {
        BaseWord read = bases_from(words, row + offset),
                 reference = bases_from(context->reference.words, position + offset);
        uint64_t differs = unfitting_bases(conversion, read, reference) & ~(read.ambiguous | reference.ambiguous);
        for (differs &= low_bits(length - offset); differs; differs &= differs - 1) {
            int quality =
                base_quality(context, alignment->read, alignment->reverse, row + offset + lowest_bit(differs));
            refund += charged - mismatch_penalty(settings, quality);
        }
    }
    return refund;
}

/* What a gap costs less than its score says, for its length. */
HOST_DEVICE int gap_refund(const Settings *settings, GapKind kind, int length) {
    int extensions = (length - 1) * ONE_BIT, likely = GAP_POWER_HALVES * log_of((uint64_t)length) / 2;
    return score_likelihood(settings, settings->gap_extend[kind] * max_int(0, extensions - likely)) / ONE_BIT;
}

HOST_DEVICE int alignment_likelihood(const Context *context, const Alignment *alignment) {
    int likelihood = score_likelihood(&context->settings, alignment->score), row = alignment->begin;
    if (alignment->edits == 0 || !uses_qualities(&context->settings) || alignment->origin != ORIGIN_REFERENCE)
        return likelihood + alignment->refund;
    if (!alignment->cigar)
        return likelihood + mismatch_refund(context, alignment, row, alignment->start, alignment->span);
    int64_t position = alignment->start;
    for (int i = 0; i < alignment->cigar_length; i++) {
        int length = cigar_count(alignment->cigar[i]), kind = cigar_kind(alignment->cigar[i]);
        likelihood += kind == CIGAR_MATCH ? mismatch_refund(context, alignment, row, position, length)
                                          : gap_refund(&context->settings,
                                                       kind == CIGAR_DELETION ? GAP_DELETION : GAP_INSERTION, length);
        row += kind == CIGAR_DELETION ? 0 : length;
        position += kind == CIGAR_INSERTION ? 0 : length;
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
    bool rivals = same_part(alignment_stretch(context, other), alignment_stretch(context, alignment));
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
                                ReadScores *scores, uint32_t slot) {
    const Alignment *alignment = &alignments->items[slot];
    Likelihood own = {NO_LIKELIHOOD, false};
    if (alignment->score != NO_SCORE && stands_paired(context, alignment) && is_within_edit_limit(context, alignment) &&
        !is_superseded(context, alignments, alignment)) {
        own.value = alignment_likelihood(context, alignment);
        own.stands_alone = stands_alone(context, alignment);
    }
    likelihoods[slot] = own;
    if (!own.stands_alone)
        return;
    raise_to(&scores[alignment->read].best_likelihood[1], own.value);
    if (!is_on_alt(context, alignment))
        raise_to(&scores[alignment->read].best_likelihood[0], own.value);
}
