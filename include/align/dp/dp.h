/* Semi-global DP with affine gaps: its tasks, its boundary terms, and what is read from a filled grid.
 *
 * With rows for read bases and columns for window bases, and M the best score that aligns a row to a column:
 *
 *   M[i][j] = max(H[i-1][j-1], row_start(i) + column_start(j)) + substitution(i, j)
 *   E[i][j] = max(E[i][j-1] - extend, M[i][j-1] - open - extend)     a deletion, at its costs
 *   F[i][j] = max(F[i-1][j] - extend, M[i-1][j] - open - extend)     an insertion, at its costs
 *   H[i][j] = max(M, E, F)
 *   column_best[j] = max over i of M[i][j] + row_end(i)
 *
 * Gaps open from M alone, so an alignment begins and ends with a match, and M is all that backtracking needs.
 * Each back end fills the grid in its own way: kernels/align/dp_fill.cu and src/align/simd/dp_fill.c. */
#pragma once
#include "align/alignments/links.h"
#include "align/insert.h"

/* Stands for minus infinity. Three of these and a gap still fit 16 bits, and no read climbs from one to NO_SCORE. */
enum { DP_FORBIDDEN = -10000 };

HOST_DEVICE int substitution(const Settings *settings, Conversion conversion, int read_base, int reference_base) {
    if (read_base == BASE_N || reference_base == BASE_N)
        return AMBIGUOUS_SCORE;
    return base_fits(conversion, read_base, reference_base) ? settings->match : -settings->mismatch;
}

HOST_DEVICE int row_base(const Strand *strand, int row) {
    return row < strand->length ? base_at(strand->words, row) : BASE_N;
}

HOST_DEVICE int row_start(const Strand *strand, int row) {
    return clip_score(&strand->clips, 0, row, DP_FORBIDDEN);
}

HOST_DEVICE int row_end(const Strand *strand, int row) {
    return row < strand->length ? clip_score(&strand->clips, 1, strand->length - 1 - row, DP_FORBIDDEN) : DP_FORBIDDEN;
}

HOST_DEVICE int column_base(const Context *context, const DpTask *task, int column) {
    return column < task->columns ? base_at(context->reference.words, task->start + column) : BASE_N;
}

HOST_DEVICE int column_start(const DpTask *task, int column) {
    return column < task->start_before ? 0 : DP_FORBIDDEN;
}

/* Past the last task, a group's spare SIMD lanes repeat it. */
HOST_DEVICE uint32_t grid_task_number(const DpGrid *grid, uint32_t number) {
    return (uint32_t)grid->order[number < grid->count ? number : grid->count - 1];
}

HOST_DEVICE const DpTask *grid_task(const DpGrid *grid, uint32_t number) {
    return &grid->tasks[grid_task_number(grid, number)];
}

/* A task for an alignment's slot over [first, end) of its contig, with no anchors. It may come out empty. */
HOST_DEVICE DpTask window_task(const Context *context, const Alignment *alignment, uint32_t slot, int64_t first,
                               int64_t end, int min_score) {
    const Contig *contig = &context->reference.contigs[alignment->contig];
    first = max_int64(first, contig->start);
    uint16_t columns = (uint16_t)max_int64(0, min_int64(end, contig->start + contig->length) - first);
    DpTask task = {first, alignment->read, slot, columns, columns, 0, (int16_t)min_score, alignment->reverse, false};
    return task;
}

/* Holds the alignment's 5' end inside `range`: one bound trims the window, and the other is an anchor. */
HOST_DEVICE void anchor_task(DpTask *task, MateRange range) {
    int64_t end = task->start + task->columns;
    if (task->reverse)
        end = min_int64(end, range.last);
    else
        task->start = max_int64(task->start, range.first);
    int64_t columns = max_int64(0, end - task->start);
    task->columns = task->start_before = (uint16_t)columns;
    if (task->reverse)
        task->end_from = (uint16_t)min_int64(columns, max_int64(0, range.first - 1 - task->start));
    else
        task->start_before = (uint16_t)min_int64(columns, max_int64(0, range.last + 1 - task->start));
}

HOST_DEVICE uint64_t task_key(const DpTask *task, uint32_t number) {
    return (uint64_t)task->columns << 32 | number;
}

/* Returns its number. */
HOST_DEVICE uint32_t append_task(TaskList *tasks, DpTask task) {
    uint32_t number = claim(&tasks->counts->count, 1);
    tasks->items[number] = task;
    tasks->keys[number] = task_key(&task, number);
    raise_to(&tasks->counts->widest, task.columns);
    claim(&tasks->counts->columns, task.columns);
    return number;
}

/* Unless its anchors leave no room. */
HOST_DEVICE void add_task(TaskList *tasks, DpTask task) {
    if (task.start_before > 0 && task.end_from < task.columns)
        append_task(tasks, task);
}

/* Where a task's first column stands in the grid's arrays, for `rows` rows a column. */
HOST_DEVICE size_t grid_offset(const DpGrid *grid, uint32_t number, int rows) {
    size_t lanes = (size_t)grid->simd_lanes;
    return number / lanes * (size_t)grid->columns * (size_t)rows * lanes + number % lanes;
}

HOST_DEVICE DpResult read_result(const Context *context, const DpGrid *grid, uint32_t number) {
    const DpTask *task = grid_task(grid, number);
    const int16_t *best = grid->column_best + grid_offset(grid, number, 1);
    const ptrdiff_t lanes = grid->simd_lanes;
    int score = NO_SCORE, end = 0, ties = 0, rival = NO_SCORE, length = read_length(context, task->read);
    for (int column = task->end_from; column < task->columns; column++) {
        int value = best[column * lanes];
        ties = value > score ? 1 : ties + (value == score);
        end = value >= score ? column : end;
        score = max_int(score, value);
    }
    for (int column = task->end_from; column <= end - length; column++)
        rival = max_int(rival, best[column * lanes]);
    for (int column = end + length; column < task->columns; column++)
        rival = max_int(rival, best[column * lanes]);
    DpResult result = {(int16_t)score, (int16_t)rival, (uint16_t)end, (uint16_t)ties};
    return result;
}

HOST_DEVICE bool is_winner(const DpTask *task, DpResult result) {
    return result.score >= task->min_score && result.score > NO_SCORE;
}

/* Stage, for each task of a grid with no matrix. A winner's window is narrowed to what its path can span: it ends at
 * the best column, and covers the read and the deletions that its score leaves room for. */
HOST_DEVICE void narrow_winner(const Context *context, const DpGrid *grid, TaskList *tasks, TaskList *winners,
                               uint32_t number) {
    DpTask task = *grid_task(grid, number);
    DpResult result = tasks->results[grid_task_number(grid, number)] = read_result(context, grid, number);
    if (!is_winner(&task, result))
        return;
    int span = read_length(context, task.read) + affordable_gap(context, task.read, result.score, GAP_DELETION);
    int skipped = max_int(0, result.end + 1 - span);
    result.end = (uint16_t)(result.end - skipped);
    task.start += skipped;
    task.columns = (uint16_t)(result.end + 1);
    task.start_before = (uint16_t)(task.start_before - skipped);
    winners->results[append_task(winners, task)] = result;
}
