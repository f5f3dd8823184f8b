/* Counts a read's edits at a place that the search of edit_search.h came to: mismatches, and the bases of one gap. */
#pragma once
#include "align/reads/strand.h"

enum { GAP_FREE_END = 5 }; /* nearer a read's end, mismatches explain as much as a gap */

typedef struct {
    int rank;         /* the edits, and one more for a gap, which scores as two mismatches */
    int64_t diagonal; /* of the gap's longer side */
} EditFit;

/* A bit for each of 64 rows from `row` on that is an edit on the diagonal. This is is_damage for a word at once. */
HOST_DEVICE uint64_t edit_rows(const Context *context, const Strand *strand, int64_t diagonal, int row) {
    BaseWord own = bases_from(strand->words, row), reference = bases_from(context->reference.words, diagonal + row);
    uint64_t edits = differing_bases(own, reference) & low_bits(strand->length - row);
    if (!overlooks_damage(context->settings.edit_limit, strand->length))
        return edits;
    uint64_t ends = low_bits(DAMAGED_BASES - row) | ~low_bits(strand->length - DAMAGED_BASES - row);
    return edits & (~ends | (own.low ^ own.high) | (own.low ^ reference.low) | own.ambiguous | reference.ambiguous);
}

HOST_DEVICE int count_edits(const Context *context, const Strand *strand, int64_t diagonal, int begin, int end) {
    int edits = 0;
    for (int row = begin; row < end; row += 64)
        edits += popcount64(edit_rows(context, strand, diagonal, row) & low_bits(end - row));
    return edits;
}

/* Betters `fit` by a gap from one diagonal to the other, if one does. It is best just before an edit on the first. */
HOST_DEVICE void try_gap(const Context *context, const Strand *strand, ReadInterval rows, int64_t left, int64_t right,
                         EditFit *fit) {
    int inserted = (int)max_int64(0, left - right), last = min_int(rows.end, strand->length - GAP_FREE_END) - inserted;
    for (int row = max_int(rows.begin, GAP_FREE_END); row <= last; row++) {
        row = min_int(last, row + lowest_bit(edit_rows(context, strand, left, row) | (uint64_t)1 << 63));
        EditFit gapped = {1 + (int)distance(left, right) + count_edits(context, strand, left, rows.begin, row),
                          2 * row + inserted >= rows.begin + rows.end ? left : right};
        if (gapped.rank >= fit->rank)
            return;
        gapped.rank += count_edits(context, strand, right, row + inserted, rows.end);
        if (gapped.rank < fit->rank)
            *fit = gapped;
    }
}

/* The best fit of these rows with some on `diagonal`. Its rank is past the limit when there is none. A row that differs
 * on both of two diagonals is an edit wherever the gap between them lies, so one word rules out nearly all chance. */
HOST_DEVICE EditFit best_edit_fit(const Context *context, const Strand *strand, ReadInterval rows, int64_t diagonal,
                                  int most_edits, int rank_limit) {
    int reach = limits_edits(&context->settings) ? max_int(0, rank_limit - 1) : 0, first = rows.begin + DAMAGED_BASES;
    BaseWord own = bases_from(strand->words, min_int(first, rows.end - 1));
    BaseWord near = bases_from(context->reference.words, diagonal + first - reach);
    uint64_t differs = low_bits(min_int(rows.end - DAMAGED_BASES - first, 64 - 2 * reach));
    EditFit fit = {rank_limit + 1, diagonal};
    for (int gap = 0; gap == 0 || max_int(gap, -gap) <= min_int(reach, fit.rank - 2); gap = (gap <= 0) - gap) {
        // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): no gap is longer than the reach
        uint64_t both = differs & ((own.low ^ near.low >> (reach + gap)) | (own.high ^ near.high >> (reach + gap)));
        differs = gap == 0 ? both : differs;
        if (popcount64(both) + (gap != 0) >= fit.rank)
            continue;
        int edits = gap == 0 ? count_edits(context, strand, diagonal, rows.begin, rows.end) : (int)MAX_READ_LENGTH;
        fit.rank = edits <= most_edits ? min_int(edits, fit.rank) : fit.rank;
        for (int side = 0; gap != 0 && side < 2; side++)
            try_gap(context, strand, rows, diagonal + (side ? gap : 0), diagonal + (side ? 0 : gap), &fit);
    }
    return fit;
}
