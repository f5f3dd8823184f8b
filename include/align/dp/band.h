/* The DP of dp.h within a band of diagonals, which is all that short gaps need: a sixteenth of a window's cells.
 *
 * Cell b of row i is column i + b. A band has BAND_REACH diagonals on the side of the read's 5' end, and one fewer on
 * the other, so that the two strands mirror each other. It holds no ambiguous base of the reference and has no anchors;
 * plan_window takes the alignments that it can't serve. */
#pragma once
#include "align/dp/backtrack.h"

HOST_DEVICE bool band_is_clean(const Context *context, const Alignment *alignment, int64_t start, int columns) {
    const Contig *contig = &context->reference.contigs[alignment->contig];
    if (start < contig->start || start + columns > contig->start + contig->length)
        return false;
    uint64_t ambiguous = 0;
    for (int column = 0; column < columns; column += 64)
        ambiguous |= bases_from(context->reference.words, start + column).ambiguous & low_bits(columns - column);
    return ambiguous == 0;
}

/* Asks for a DP around the ungapped alignment that is in `slot`, or will be. */
HOST_DEVICE void add_band_task(const Context *context, Alignment *alignment, uint32_t slot, int min_score,
                               BandList *bands) {
    int64_t start = first_diagonal(alignment) - BAND_REACH + alignment->reverse;
    uint16_t columns = (uint16_t)(read_length(context, alignment->read) + BAND - 1);
    DpTask task = {start, alignment->read, slot, columns, columns, 0, (int16_t)min_score, alignment->reverse, false};
    if (band_is_clean(context, alignment, start, columns))
        bands->items[claim(bands->count, 1)] = task;
    else
        alignment->needs_window = true;
}

/* Where a task's first cell stands in the matrix. */
HOST_DEVICE size_t band_offset(const BandGrid *grid, uint32_t number) {
    size_t tasks = (size_t)grid->interleaved;
    return number / tasks * tasks * (size_t)grid->rows * BAND + number % tasks;
}

/* Stage, for each task of a scored grid of bands. Few better their alignment, and only those need a matrix. */
HOST_DEVICE void list_band_winner(const Context *context, const BandGrid *grid, BandList *winners, uint32_t number) {
    (void)context;
    if (grid->best_scores[number] >= max_int(grid->tasks[number].min_score, NO_SCORE + 1))
        winners->items[claim(winners->count, 1)] = grid->tasks[number];
}

/* Stage, for each winner of a grid of bands with a matrix. */
HOST_DEVICE void trace_band(const Context *context, const BandGrid *grid, AlignmentList *alignments, CigarList *cigars,
                            uint32_t number) {
    const DpTask *task = &grid->tasks[number];
    int score = grid->best_scores[number], row = grid->best_rows[number];
    Matrix matrix = {grid->matrix + band_offset(grid, number), (ptrdiff_t)(BAND - 1) * grid->interleaved,
                     grid->interleaved, BAND};
    Strand strand = strand_of(context, task->read, task->reverse);
    int column = row + BAND - 1;
    while (column > row && cell(&matrix, row, column) + row_end(&strand, row) != score)
        column--;
    Alignment *alignment = &alignments->items[task->alignment];
    Path path = trace_path(context, task, &matrix, row, column, first_diagonal(alignment) - task->start, NULL);
    if (!loses_alignment(context, alignment, &path, false))
        take_path(context, task, &matrix, &path, score + path.discount, alignment, cigars);
}
