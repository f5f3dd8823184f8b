/* A link is the gap between two diagonals of a chain.
 *
 * An affine gap costs -E a base, so DP clips a read rather than cross a long indel near its end. But real indels get
 * rarer only as a power of their length, and variant callers need to see them. So a link of n bases costs
 *
 *   O + E n                                       up to n = BAND_REACH, as in DP
 *   O + E (BAND_REACH + LINK_DOUBLING log2(n / BAND_REACH))    beyond
 *
 * Most long insertions are tandem duplications, whose bases the reference explains as well as any other. So those past
 * the first BAND_REACH also score as they would on the diagonal before or after the gap, if that gains.
 *
 * Alignments are ranked by these costs, and AS charges the affine ones. A `gap` is positive for a deletion. */
#pragma once
#include "align/log_likelihood.h"
#include "align/reads/ungapped.h"

HOST_DEVICE int affine_cost(const Settings *settings, int gap) {
    return gap > 0 ? gap_cost(settings, GAP_DELETION, gap) : gap_cost(settings, GAP_INSERTION, -gap);
}

HOST_DEVICE int link_cost(const Settings *settings, int gap) {
    int length = max_int(gap, -gap);
    if (length > BAND_REACH)
        length = BAND_REACH + LINK_DOUBLING * (log_of((uint64_t)length) - log_of(BAND_REACH)) / ONE_BIT;
    return affine_cost(settings, gap > 0 ? length : -length);
}

/* What a gap costs less as a link than in AS. */
HOST_DEVICE int link_discount(const Settings *settings, int gap) {
    return affine_cost(settings, gap) - link_cost(settings, gap);
}

/* Of a gap that leaves the band. */
HOST_DEVICE int least_link_cost(const Settings *settings) {
    return min_int(affine_cost(settings, BAND_REACH), affine_cost(settings, -BAND_REACH));
}

/* The most bases that an alignment with this AS can have in gaps of one kind. */
HOST_DEVICE int affordable_gap(const Context *context, uint32_t read, int score, GapKind kind) {
    const Settings *settings = &context->settings;
    return max_int(0, (perfect_score(context, read) - score - settings->gap_open[kind]) / settings->gap_extend[kind]);
}

HOST_DEVICE int gap_reach(const Context *context, uint32_t read, int score) {
    return max_int(affordable_gap(context, read, score, GAP_DELETION),
                   affordable_gap(context, read, score, GAP_INSERTION));
}

/* Up to 64 rows of a read on one diagonal. */
typedef struct {
    uint64_t unfit, ambiguous; /* the second are among the first */
} MismatchMask;

/* Of the rows from `row` on and before `end`. */
HOST_DEVICE MismatchMask mismatch_mask(const Context *context, const Strand *strand, int64_t diagonal, int row,
                                       int end) {
    BaseWord read = bases_from(strand->words, row);
    BaseWord reference = bases_from(context->reference.words, diagonal + row);
    MismatchMask mismatches = {unfitting_bases(strand->conversion, read, reference) & low_bits(end - row),
                               (read.ambiguous | reference.ambiguous) & low_bits(end - row)};
    return mismatches;
}

/* What the rows in `mask` score less than matches would. */
HOST_DEVICE int mismatch_cost(const Settings *settings, MismatchMask mismatches, uint64_t mask) {
    return popcount64(mismatches.unfit & ~mismatches.ambiguous & mask) * (settings->match + settings->mismatch) +
           popcount64(mismatches.ambiguous & mask) * (settings->match - AMBIGUOUS_SCORE);
}

/* The rows on one diagonal, as an alignment with no gap. */
HOST_DEVICE Segment score_rows(const Context *context, const Strand *strand, int64_t diagonal, int begin, int end) {
    Segment segment = {(end - begin) * context->settings.match, begin, end, 0};
    for (int row = begin; row < end; row += 64) {
        MismatchMask mismatches = mismatch_mask(context, strand, diagonal, row, end);
        segment.score -= mismatch_cost(&context->settings, mismatches, UINT64_MAX);
        segment.edits += popcount64(mismatches.unfit);
    }
    return segment;
}

/* What a gap's inserted bases score as a duplication. The gap stands before row `at`, and leaves `diagonal`. */
HOST_DEVICE int duplication_score(const Context *context, const Strand *strand, int64_t diagonal, int gap, int at) {
    if (-gap <= BAND_REACH || min_int(at, strand->length - (at - gap)) < MIN_DUPLICATION_FLANK)
        return 0;
    int best = max_int(score_rows(context, strand, diagonal, at, at - gap).score,
                       score_rows(context, strand, diagonal + gap, at, at - gap).score);
    return max_int(0, best - BAND_REACH * context->settings.match);
}

typedef struct {
    int at;    /* the row before which the gap stands */
    int score; /* of all the rows, without the gap's cost; NO_SCORE when there is no room for it */
} GapPlace;

/* The best place for a gap among `rows`, which start on `diagonal`, and the leftmost of equals. The gap starts before
 * the first row and moves right, which changes the score only where a row fits the two diagonals differently. */
HOST_DEVICE GapPlace place_gap(const Context *context, const Strand *strand, int64_t diagonal, int gap,
                               ReadInterval rows) {
    const Settings *settings = &context->settings;
    int inserted = max_int(0, -gap), end = rows.end - inserted;
    int score = score_rows(context, strand, diagonal + gap, rows.begin + inserted, rows.end).score;
    GapPlace best = {0, NO_SCORE};
    for (int row = rows.begin; row < end - 1; row += 64) {
        MismatchMask before = mismatch_mask(context, strand, diagonal, row, end - 1);
        MismatchMask after = mismatch_mask(context, strand, diagonal + gap, row + inserted, rows.end - 1);
        uint64_t changes = (before.unfit ^ after.unfit) | (before.ambiguous ^ after.ambiguous) | (row == rows.begin);
        for (; changes; changes &= changes - 1) {
            uint64_t bit = changes & -changes;
            score += mismatch_cost(settings, after, bit) - mismatch_cost(settings, before, bit);
            if (score > best.score)
                best.at = row + lowest_bit(bit) + 1, best.score = score;
        }
    }
    return best;
}

typedef struct {
    int at;       /* the row before which it stands */
    int score;    /* of the rows around it, less its cost; NO_SCORE when there is no room for it */
    int discount; /* what AS charges more */
    int support;  /* above 0 for a known junction, and higher for one that more reads cross */
} Link;

HOST_DEVICE Link place_indel(const Context *context, const Strand *strand, int64_t diagonal, int gap,
                             ReadInterval rows) {
    GapPlace place = place_gap(context, strand, diagonal, gap, rows);
    Link link = {place.at, NO_SCORE, link_discount(&context->settings, gap), 0};
    if (place.score > NO_SCORE) {
        int duplicated = duplication_score(context, strand, diagonal, gap, place.at);
        link.score = place.score + duplicated - link_cost(&context->settings, gap);
        link.discount += duplicated;
    }
    return link;
}
