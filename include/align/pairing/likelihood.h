/* How likely each alignment makes its read. */
#pragma once
#include "align/mapq/short_reads.h"

/* The report modes promise the best by score, so only the default one looks at qualities, gaps' lengths and inserts. */
HOST_DEVICE bool uses_qualities(const Settings *settings) {
    return settings->report == REPORT_BEST && settings->max_mismatches < 0;
}

/* A bit for each mismatch among the first `length` of the 64 bases from `row` on. An N is none. */
HOST_DEVICE uint64_t mismatches_from(const Context *context, const Alignment *alignment, int row, int64_t position,
                                     int length) {
    BaseWord read = bases_from(strand_words(context, alignment->read, alignment->reverse), row),
             reference = bases_from(context->reference.words, position);
    return unfitting_bases(alignment_conversion(context, alignment), read, reference) &
           ~(read.ambiguous | reference.ambiguous) & low_bits(length);
}

/* What a mismatch costs less than its score says, for its quality. */
HOST_DEVICE int base_refund(const Context *context, const Alignment *alignment, int row) {
    const Settings *settings = &context->settings;
    return score_likelihood(settings, settings->match + settings->mismatch) -
           mismatch_penalty(settings, base_quality(context, alignment->read, alignment->reverse, row));
}

/* The same for a run of aligned bases. */
HOST_DEVICE int mismatch_refund(const Context *context, const Alignment *alignment, int row, int64_t position,
                                int length) {
    int refund = 0;
    for (int offset = 0; offset < length; offset += 64)
        for (uint64_t differs = mismatches_from(context, alignment, row + offset, position + offset, length - offset);
             differs; differs &= differs - 1)
            refund += base_refund(context, alignment, row + offset + lowest_bit(differs));
    return refund;
}

/* A gap can often slide past a mismatch with no change in score, which makes another base the mismatch. Gaps are
 * leftmost, so the two copies of an inverted repeat would be charged for different bases. This is what the refund gains
 * at the best such place of the gap in `operation`, which starts at `row` and `position`. */
HOST_DEVICE int sliding_refund(const Context *context, const Alignment *alignment, int operation, int row,
                               int64_t position) {
    if (operation + 1 == alignment->cigar_length || cigar_kind(alignment->cigar[operation + 1]) != CIGAR_MATCH)
        return 0;
    int gap = cigar_count(alignment->cigar[operation]), room = cigar_count(alignment->cigar[operation + 1]) - 1;
    int inserted = cigar_kind(alignment->cigar[operation]) == CIGAR_INSERTION ? gap : 0;
    uint64_t lost = mismatches_from(context, alignment, row + inserted, position + gap - inserted, room);
    uint64_t gained = lost ? mismatches_from(context, alignment, row, position, room) : 0;
    int best = 0;
    for (int more = 0, refund = 0; (lost | gained) && more <= popcount64(lost);) {
        int at = lowest_bit(lost | gained);
        if (gained >> at & 1)
            more++, refund += base_refund(context, alignment, row + at);
        if (lost >> at & 1)
            more--, refund -= base_refund(context, alignment, row + inserted + at);
        lost &= ~low_bits(at + 1);
        gained &= ~low_bits(at + 1);
        best = more == 0 ? max_int(best, refund) : best;
    }
    return best;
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
        if (kind == CIGAR_MATCH)
            likelihood += mismatch_refund(context, alignment, row, position, length);
        else
            likelihood +=
                gap_refund(&context->settings, kind == CIGAR_DELETION ? GAP_DELETION : GAP_INSERTION, length) +
                sliding_refund(context, alignment, i, row, position);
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

HOST_DEVICE Likelihood no_likelihood(void) {
    Likelihood none = {NO_LIKELIHOOD, false, false, NO_SCORE, 0, 0};
    return none;
}

/* Brings what a likelihood repeats of its alignment up to date. */
HOST_DEVICE void summarize_alignment(const Context *context, const Alignment *alignment, Likelihood *likelihood) {
    Stretch stretch = alignment_stretch(context, alignment);
    likelihood->is_on_alt = is_on_alt(context, alignment);
    likelihood->raw_score = (int16_t)alignment_raw_score(context, alignment);
    likelihood->begin = (uint16_t)stretch.begin;
    likelihood->end = (uint16_t)stretch.end;
}

/* Stage, for each alignment slot: gives it its likelihood. */
HOST_DEVICE void rate_alignment(const Context *context, const AlignmentList *alignments, Likelihood *likelihoods,
                                ReadScores *scores, uint32_t slot) {
    const Alignment *alignment = &alignments->items[slot];
    Likelihood own = no_likelihood();
    if (alignment->score != NO_SCORE && stands_paired(context, alignment) && is_within_edit_limit(context, alignment) &&
        !is_superseded(context, alignments, alignment)) {
        own.value = alignment_likelihood(context, alignment);
        own.stands_alone = stands_alone(context, alignment);
        summarize_alignment(context, alignment, &own);
    }
    likelihoods[slot] = own;
    if (!own.stands_alone)
        return;
    raise_to(&scores[alignment->read].best_likelihood[1], own.value);
    if (!own.is_on_alt)
        raise_to(&scores[alignment->read].best_likelihood[0], own.value);
}
