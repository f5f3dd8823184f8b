/* Joining two parts of a read that lie either side of one long indel.
 *
 * An affine gap costs -E a base, so DP clips a read rather than cross a long indel near its end. When the clipped
 * bases align a short way off, one indel is far likelier than a split read, and variant callers need to see it. */
#pragma once

#include "align/candidates/candidates.h"
#include "align/pairing/pairing.h"

enum { LONG_GAP_OPERATIONS = 3 }; /* in the CIGAR of two alignments joined across a gap */

typedef struct {
    uint32_t other; /* the slot of the far side, or NO_SLOT */
    int at, gap;    /* the row before which the gap stands, and its length: positive for a deletion */
    int raw_score, edits;
} LongGap;

/* Up to 64 rows of a read on one diagonal. */
typedef struct {
    uint64_t unfit, ambiguous; /* the second are among the first */
} Misfits;

/* Of the rows from `row` on and before `end`. */
HOST_DEVICE Misfits misfits_of(const Context *context, const Strand *strand, const Alignment *alignment, int row,
                               int end) {
    BaseWord read = bases_from(strand->words, row);
    BaseWord reference = bases_from(context->reference.words, first_diagonal(alignment) + row);
    Misfits misfits = {unfitting_bases(strand->conversion, read, reference) & low_bits(end - row),
                       (read.ambiguous | reference.ambiguous) & low_bits(end - row)};
    return misfits;
}

/* What the rows in `mask` score less than matches would. */
HOST_DEVICE int misfit_cost(const Settings *settings, Misfits misfits, uint64_t mask) {
    return popcount64(misfits.unfit & ~misfits.ambiguous & mask) * (settings->match + settings->mismatch) +
           popcount64(misfits.ambiguous & mask) * (settings->match - AMBIGUOUS_SCORE);
}

/* `gap` is positive for a deletion. */
HOST_DEVICE int signed_gap_cost(const Settings *settings, int gap) {
    return gap > 0 ? gap_cost(settings, GAP_DELETION, gap) : gap_cost(settings, GAP_INSERTION, -gap);
}

/* The best place for the gap between the diagonals of `left` and `right`, and the leftmost of equals. The gap starts
 * before the first row and moves right, which changes the score only where a row fits the two diagonals differently. */
HOST_DEVICE LongGap place_gap(const Context *context, const Alignment *left, const Alignment *right) {
    const Settings *settings = &context->settings;
    Strand strand = strand_of(context, left->read, left->reverse);
    int gap = (int)(first_diagonal(right) - first_diagonal(left)), inserted = max_int(0, -gap);
    int edits = max_int(gap, -gap), end = right->end - inserted;
    int score = (end - left->begin) * settings->match - signed_gap_cost(settings, gap);
    LongGap best = {NO_SLOT, 0, gap, NO_SCORE, 0};
    for (int row = left->begin; row < end; row += 64) {
        Misfits after = misfits_of(context, &strand, right, row + inserted, right->end);
        score -= misfit_cost(settings, after, UINT64_MAX);
        edits += popcount64(after.unfit);
    }
    for (int row = left->begin; row < end - 1; row += 64) {
        Misfits before = misfits_of(context, &strand, left, row, end - 1);
        Misfits after = misfits_of(context, &strand, right, row + inserted, right->end - 1);
        uint64_t changes = (before.unfit ^ after.unfit) | (before.ambiguous ^ after.ambiguous) | (row == left->begin);
        for (; changes; changes &= changes - 1) {
            uint64_t bit = changes & -changes;
            score += misfit_cost(settings, after, bit) - misfit_cost(settings, before, bit);
            edits += popcount64(before.unfit & bit) - popcount64(after.unfit & bit);
            if (score > best.raw_score)
                best.at = row + lowest_bit(bit) + 1, best.raw_score = score, best.edits = edits;
        }
    }
    return best;
}

/* The ungapped alignment that carries `primary` furthest across one gap. */
HOST_DEVICE LongGap find_long_gap(const Evidence *evidence, const ReadSlots *slots, const Alignment *primary) {
    const Context *context = evidence->context;
    const Settings *settings = &context->settings;
    LongGap best = {NO_SLOT, 0, 0, NO_SCORE, 0};
    int length = read_length(context, primary->read), best_gain = MIN_LONG_GAP_GAIN * settings->match - 1;
    if (primary->cigar || !uses_qualities(settings) || primary->end - primary->begin > length - MIN_LONG_GAP_GAIN)
        return best;
    for (int i = 0; i < slots->count; i++) {
        const Alignment *other = &evidence->alignments[slot_at(slots, i)];
        if (!has_likelihood(evidence, slot_at(slots, i)) || other->cigar || other->reverse != primary->reverse ||
            other->contig != primary->contig)
            continue;
        const Alignment *left = other->begin < primary->begin ? other : primary,
                        *right = left == other ? primary : other;
        int64_t shift = distance(first_diagonal(left), first_diagonal(right));
        if (shift == 0 || shift > max_gap(length) || left->begin == right->begin || left->end >= right->end)
            continue;
        LongGap join = place_gap(context, left, right);
        /* What the whole explains beyond `primary`: its matches and its inserted bases. */
        int gain = join.raw_score + signed_gap_cost(settings, join.gap) + max_int(0, -join.gap) * settings->match -
                   alignment_raw_score(context, primary);
        int clipped = right->end - left->begin - (primary->end - primary->begin);
        if (gain > best_gain && 2 * gain >= clipped * settings->match &&
            join.raw_score >= score_threshold(context, primary->read)) {
            best = join;
            best.other = slot_at(slots, i);
            best_gain = gain;
        }
    }
    return best;
}

/* Makes `primary` the whole alignment across the gap, with its operations in `cigar`. */
HOST_DEVICE void cross_long_gap(const Context *context, Alignment *primary, const Alignment *other, LongGap join,
                                uint32_t *cigar) {
    const Alignment *left = other->begin < primary->begin ? other : primary, *right = left == primary ? other : primary;
    int begin = left->begin, end = right->end, inserted = max_int(0, -join.gap);
    cigar[0] = cigar_operation(join.at - begin, CIGAR_MATCH);
    cigar[1] = inserted ? cigar_operation(inserted, CIGAR_INSERTION) : cigar_operation(join.gap, CIGAR_DELETION);
    cigar[2] = cigar_operation(end - join.at - inserted, CIGAR_MATCH);
    primary->start = left->start;
    primary->cigar = cigar;
    primary->cigar_length = LONG_GAP_OPERATIONS;
    primary->begin = (uint16_t)begin;
    primary->end = (uint16_t)end;
    primary->span = (uint16_t)(end - begin + join.gap);
    primary->edits = (uint16_t)join.edits;
    primary->score = (int16_t)(join.raw_score - raw_score(context, primary->read, primary->reverse, 0, begin, end));
}
