/* Joining two parts of a read that lie either side of one long indel.
 *
 * An affine gap costs -E a base, so DP clips a read rather than cross a long indel near its end. When the clipped
 * bases align a short way off, one indel is far likelier than a split read, and variant callers need to see it. */
#pragma once

#include "align/candidates/candidates.h"
#include "align/dp/dp.h"
#include "align/pairing/pairing.h"

enum { LONG_GAP_OPERATIONS = 3 }; /* the gap, and the runs on either side */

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
HOST_DEVICE Misfits misfits_of(const Context *context, const Strand *strand, int64_t diagonal, int row, int end) {
    BaseWord read = bases_from(strand->words, row);
    BaseWord reference = bases_from(context->reference.words, diagonal + row);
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

/* The rows on one diagonal, as an alignment with no gap. */
HOST_DEVICE Segment score_rows(const Context *context, const Strand *strand, int64_t diagonal, int begin, int end) {
    Segment segment = {(end - begin) * context->settings.match, begin, end, 0};
    for (int row = begin; row < end; row += 64) {
        Misfits misfits = misfits_of(context, strand, diagonal, row, end);
        segment.score -= misfit_cost(&context->settings, misfits, UINT64_MAX);
        segment.edits += popcount64(misfits.unfit);
    }
    return segment;
}

/* The best place for a gap among `rows`, which start on `diagonal`, and the leftmost of equals. The gap starts before
 * the first row and moves right, which changes the score only where a row fits the two diagonals differently. */
HOST_DEVICE LongGap place_gap(const Context *context, const Strand *strand, int64_t diagonal, int gap, Stretch rows) {
    const Settings *settings = &context->settings;
    int inserted = max_int(0, -gap), end = rows.end - inserted;
    Segment all_after = score_rows(context, strand, diagonal + gap, rows.begin + inserted, rows.end);
    int score = all_after.score - signed_gap_cost(settings, gap), edits = all_after.edits + max_int(gap, -gap);
    LongGap best = {NO_SLOT, 0, gap, NO_SCORE, 0};
    for (int row = rows.begin; row < end - 1; row += 64) {
        Misfits before = misfits_of(context, strand, diagonal, row, end - 1);
        Misfits after = misfits_of(context, strand, diagonal + gap, row + inserted, rows.end - 1);
        uint64_t changes = (before.unfit ^ after.unfit) | (before.ambiguous ^ after.ambiguous) | (row == rows.begin);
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

/* From the left side's last run of aligned bases to the end of the right side's first. The gap goes among them. */
HOST_DEVICE Stretch rows_around_gap(const Alignment *left, const Alignment *right) {
    Stretch rows = {left->cigar ? left->end - cigar_count(left->cigar[left->cigar_length - 1]) : left->begin,
                    right->cigar ? right->begin + cigar_count(right->cigar[0]) : right->end};
    return rows;
}

/* Only a lifted alignment may end in an insertion. */
HOST_DEVICE bool meet_in_insertion(const Alignment *left, const Alignment *right) {
    return (left->cigar && cigar_kind(left->cigar[left->cigar_length - 1]) == CIGAR_INSERTION) ||
           (right->cigar && cigar_kind(right->cigar[0]) == CIGAR_INSERTION);
}

/* The two as one alignment. Its raw score is NO_SCORE when they can't be. */
HOST_DEVICE LongGap join_sides(const Context *context, const Alignment *left, const Alignment *right, int gap) {
    Strand strand = strand_of(context, left->read, left->reverse);
    Stretch rows = rows_around_gap(left, right);
    LongGap join = place_gap(context, &strand, last_diagonal(left), gap, rows);
    if (join.raw_score == NO_SCORE ||
        min_int(join.at - rows.begin, rows.end - join.at + min_int(0, gap)) < MIN_GAP_ANCHOR) {
        join.raw_score = NO_SCORE;
        return join;
    }
    Segment last = score_rows(context, &strand, last_diagonal(left), rows.begin, left->end);
    Segment first = score_rows(context, &strand, first_diagonal(right), right->begin, rows.end);
    join.raw_score +=
        alignment_raw_score(context, left) - last.score + alignment_raw_score(context, right) - first.score;
    join.edits += left->edits - last.edits + right->edits - first.edits;
    return join;
}

/* The alignment that carries `primary` furthest across one gap. The gap may be as long as lets the whole reach -T. */
HOST_DEVICE LongGap find_long_gap(const Evidence *evidence, const ReadSlots *slots, const Alignment *primary) {
    const Context *context = evidence->context;
    const Settings *settings = &context->settings;
    LongGap best = {NO_SLOT, 0, 0, NO_SCORE, 0};
    int length = read_length(context, primary->read), best_gain = MIN_LONG_GAP_GAIN * settings->match - 1;
    if (!uses_qualities(settings) || primary->end - primary->begin > length - MIN_LONG_GAP_GAIN)
        return best;
    int threshold = score_threshold(context, primary->read), reach = gap_reach(context, primary->read, threshold);
    for (int i = 0; i < slots->count; i++) {
        const Alignment *other = &evidence->alignments[slot_at(slots, i)];
        if (!has_likelihood(evidence, slot_at(slots, i)) || other->reverse != primary->reverse ||
            other->contig != primary->contig)
            continue;
        const Alignment *left = other->begin < primary->begin ? other : primary,
                        *right = left == other ? primary : other;
        int64_t gap = first_diagonal(right) - last_diagonal(left);
        if (gap == 0 || distance(gap, 0) > reach || left->begin == right->begin || left->end >= right->end ||
            meet_in_insertion(left, right))
            continue;
        LongGap join = join_sides(context, left, right, (int)gap);
        /* What the whole explains beyond `primary`: its matches and its inserted bases. */
        int gain = join.raw_score + signed_gap_cost(settings, join.gap) + max_int(0, -join.gap) * settings->match -
                   alignment_raw_score(context, primary);
        int clipped = right->end - left->begin - (primary->end - primary->begin);
        if (join.raw_score >= threshold && gain > best_gain && 2 * gain >= clipped * settings->match) {
            best = join;
            best.other = slot_at(slots, i);
            best_gain = gain;
        }
    }
    return best;
}

/* Makes `primary` the whole alignment across the gap, with its operations among the placements'. */
HOST_DEVICE void cross_long_gap(const Context *context, Alignment *primary, const Alignment *other, LongGap join,
                                PlacementList *placements) {
    const Alignment left = other->begin < primary->begin ? *other : *primary,
                    right = other->begin < primary->begin ? *primary : *other;
    int before = max_int(0, left.cigar_length - 1), after = max_int(0, right.cigar_length - 1),
        count = before + LONG_GAP_OPERATIONS + after;
    int inserted = max_int(0, -join.gap);
    Stretch rows = rows_around_gap(&left, &right);
    uint32_t *cigar = &placements->operations[claim(placements->operation_count, (uint32_t)count)];
    primary->cigar = cigar;
    for (int i = 0; i < before; i++)
        *cigar++ = left.cigar[i];
    *cigar++ = cigar_operation(join.at - rows.begin, CIGAR_MATCH);
    *cigar++ = inserted ? cigar_operation(inserted, CIGAR_INSERTION) : cigar_operation(join.gap, CIGAR_DELETION);
    *cigar++ = cigar_operation(rows.end - join.at - inserted, CIGAR_MATCH);
    for (int i = 1; i <= after; i++)
        *cigar++ = right.cigar[i];
    primary->start = left.start;
    primary->cigar_length = (uint16_t)count;
    primary->begin = left.begin;
    primary->end = right.end;
    primary->span = (uint16_t)(right.start + right.span - left.start);
    primary->edits = (uint16_t)join.edits;
    primary->score =
        (int16_t)(join.raw_score - raw_score(context, primary->read, primary->reverse, 0, left.begin, right.end));
}
