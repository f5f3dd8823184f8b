/* Bridging two parts of a read that lie either side of one long indel.
 *
 * An affine gap costs a point a base, so DP clips a read rather than cross a long indel near its end. When the clipped
 * bases align a short way off, one indel is far likelier than a split read, and variant callers need to see it. */
#pragma once

#include "align/pairing/likelihood.h"

typedef struct {
    Alignment *other; /* NULL when there is no bridge */
    int at, gap;      /* the row before which the gap stands, and its length: positive for a deletion */
    int raw_score, edits;
} Bridge;

/* Up to 64 rows of a read on one diagonal. */
typedef struct {
    uint64_t unfit, ambiguous; /* the second are among the first */
} Misfits;

/* Of the rows from `row` on and before `end`. */
HOST_DEVICE Misfits misfits_of(const Work *work, const Strand *strand, const Alignment *alignment, int row, int end) {
    BaseWord read = bases_from(strand->words, row);
    BaseWord reference = bases_from(work->reference.words, first_diagonal(alignment) + row);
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
HOST_DEVICE Bridge place_gap(const Work *work, const Alignment *left, const Alignment *right) {
    const Settings *settings = &work->settings;
    Strand strand = strand_of(work, left->read, left->reverse);
    int gap = (int)(first_diagonal(right) - first_diagonal(left)), inserted = max_int(0, -gap);
    int edits = max_int(gap, -gap), end = right->end - inserted;
    int score = (end - left->begin) * settings->match - signed_gap_cost(settings, gap);
    Bridge best = {NULL, 0, gap, NO_SCORE, 0};
    for (int row = left->begin; row < end; row += 64) {
        Misfits after = misfits_of(work, &strand, right, row + inserted, right->end);
        score -= misfit_cost(settings, after, UINT64_MAX);
        edits += popcount64(after.unfit);
    }
    for (int row = left->begin; row < end - 1; row += 64) {
        Misfits before = misfits_of(work, &strand, left, row, end - 1);
        Misfits after = misfits_of(work, &strand, right, row + inserted, right->end - 1);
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
HOST_DEVICE Bridge find_bridge(const Work *work, const AlignmentList *list, const Alignment *primary) {
    const Settings *settings = &work->settings;
    Bridge best = {NULL, 0, 0, NO_SCORE, 0};
    int length = read_length(work, primary->read), best_gain = MIN_BRIDGE_GAIN * settings->match - 1;
    if (primary->cigar || !weighs_finely(settings) || primary->end - primary->begin > length - MIN_BRIDGE_GAIN)
        return best;
    for (int i = 0; i < list->count; i++) {
        Alignment *other = list_item(list, i);
        if (!is_weighed(other) || other->cigar || other->reverse != primary->reverse ||
            other->contig != primary->contig)
            continue;
        const Alignment *left = other->begin < primary->begin ? other : primary,
                        *right = left == other ? primary : other;
        int64_t shift = distance(first_diagonal(left), first_diagonal(right));
        if (shift == 0 || shift > max_gap(length) || left->begin == right->begin || left->end >= right->end)
            continue;
        Bridge bridge = place_gap(work, left, right);
        /* What the bridge explains beyond `primary`: its matches and its inserted bases. */
        int gain = bridge.raw_score + signed_gap_cost(settings, bridge.gap) +
                   max_int(0, -bridge.gap) * settings->match - alignment_raw_score(work, primary);
        int clipped = right->end - left->begin - (primary->end - primary->begin);
        if (gain > best_gain && 2 * gain >= clipped * settings->match &&
            bridge.raw_score >= score_threshold(work, primary->read)) {
            best = bridge;
            best.other = other;
            best_gain = gain;
        }
    }
    return best;
}

/* Makes `primary` the whole bridged alignment. Its weight stays, as its rivals' do. */
HOST_DEVICE void cross_bridge(const Work *work, Alignment *primary, Bridge bridge) {
    const Alignment *left = bridge.other->begin < primary->begin ? bridge.other : primary;
    const Alignment *right = left == primary ? bridge.other : primary;
    int begin = left->begin, end = right->end, inserted = max_int(0, -bridge.gap);
    uint32_t *cigar = &work->placed_operations[claim(&work->counts->placed_operations, BRIDGE_OPERATIONS)];
    cigar[0] = cigar_operation(bridge.at - begin, CIGAR_MATCH);
    cigar[1] = inserted ? cigar_operation(inserted, CIGAR_INSERTION) : cigar_operation(bridge.gap, CIGAR_DELETION);
    cigar[2] = cigar_operation(end - bridge.at - inserted, CIGAR_MATCH);
    primary->start = left->start;
    primary->cigar = cigar;
    primary->cigar_length = BRIDGE_OPERATIONS;
    primary->begin = (uint16_t)begin;
    primary->end = (uint16_t)end;
    primary->span = (uint16_t)(end - begin + bridge.gap);
    primary->edits = (uint16_t)bridge.edits;
    primary->score = (int16_t)(bridge.raw_score - raw_score(work, primary->read, primary->reverse, 0, begin, end));
}
