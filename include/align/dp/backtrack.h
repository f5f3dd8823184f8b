/* Backtracking through a filled DP matrix, to a CIGAR and an edit distance. */
#pragma once
#include "align/chains/runs.h"
#include "align/dp/dp.h"

typedef struct {
    const int16_t *cells;
    ptrdiff_t row_stride, column_stride;
    int band; /* row i has only this many columns, from i on; 0 when it has them all */
} Matrix;

enum { SHORT_CIGAR = 7 }; /* operations; a path with more is walked twice */

typedef struct {
    int begin, end; /* rows */
    int first_column, last_column;
    int operations, edits;
    int discount;               /* of its gaps as links */
    bool on_diagonal;           /* it aligns a base on the diagonal that trace_path was asked about */
    uint32_t last[SHORT_CIGAR]; /* its last operations, backwards */
} Path;

HOST_DEVICE int cell(const Matrix *matrix, int row, int column) {
    if (matrix->band && (unsigned)(column - row) >= (unsigned)matrix->band)
        return DP_FORBIDDEN;
    return matrix->cells[row * matrix->row_stride + column * matrix->column_stride];
}

HOST_DEVICE void add_operation(Path *path, uint32_t *cigar_end, int length, int kind) {
    if (path->operations < SHORT_CIGAR)
        path->last[path->operations] = cigar_operation(length, kind);
    path->operations++;
    if (cigar_end)
        cigar_end[-path->operations] = cigar_operation(length, kind);
}

/* The shortest gap after which a path has `score` just before (row, column): positive for a deletion. */
HOST_DEVICE int find_gap(const Settings *settings, const Matrix *matrix, int row, int column, int score) {
    for (int length = 1; length < max_int(row, column); length++) {
        if (length < column &&
            cell(matrix, row - 1, column - 1 - length) == score + gap_cost(settings, GAP_DELETION, length))
            return length;
        if (length < row &&
            cell(matrix, row - 1 - length, column - 1) == score + gap_cost(settings, GAP_INSERTION, length))
            return -length;
    }
    return 0;
}

/* How far back the path from (row, column) runs over matches on its diagonal. A cell is never less than the one before
 * it and a match, so a path that stays for k cells does for fewer, and a bisection finds k. */
HOST_DEVICE int run_of_matches(const Context *context, const Strand *strand, const DpTask *task, const Matrix *matrix,
                               int row, int column) {
    int most = min_int(63, min_int(row, column)), score = cell(matrix, row, column), least = 0;
    uint64_t unfit = unfit_rows(context, strand, task->start + column - row, row - most) & low_bits(most + 1);
    most -= highest_bit(unfit | 1);
    for (int length = most; least < most; length = (least + most + 1) / 2) {
        if (cell(matrix, row - length, column - length) == score - length * context->settings.match)
            least = length;
        else
            most = length - 1;
    }
    return least;
}

/* Walks back from a path's last cell, and writes the CIGAR backwards from `cigar_end` unless that is NULL. It stays on
 * a diagonal as long as it can, so gaps come out leftmost. `diagonal` is a column less its row. */
HOST_DEVICE Path trace_path(const Context *context, const DpTask *task, const Matrix *matrix, int row, int column,
                            int64_t diagonal, uint32_t *cigar_end) {
    Strand strand = strand_of(context, task->read, task->reverse);
    Path path = {0, row + 1, 0, column, 0, 0, 0, false, {0}};
    for (int matched = 0;; row--, column--) {
        int run = run_of_matches(context, &strand, task, matrix, row, column);
        row -= run, column -= run, matched += run + 1;
        int base = row_base(&strand, row), reference_base = column_base(context, task, column);
        int before =
            cell(matrix, row, column) - substitution(&context->settings, strand.conversion, base, reference_base);
        path.edits += !base_fits(strand.conversion, base, reference_base) || base == BASE_N;
        path.on_diagonal |= column - row == diagonal;
        if (row > 0 && column > 0 && cell(matrix, row - 1, column - 1) == before)
            continue;
        add_operation(&path, cigar_end, matched, CIGAR_MATCH);
        matched = 0;
        bool starts = row == 0 || column == 0 || before == row_start(&strand, row) + column_start(task, column);
        int gap = starts ? 0 : find_gap(&context->settings, matrix, row, column, before);
        if (gap == 0)
            break;
        add_operation(&path, cigar_end, max_int(gap, -gap), gap > 0 ? CIGAR_DELETION : CIGAR_INSERTION);
        path.edits += max_int(gap, -gap);
        path.discount += link_discount(&context->settings, gap) +
                         duplication_score(context, &strand, task->start + column - row - gap, gap, row + gap);
        column -= max_int(gap, 0);
        row += min_int(gap, 0);
    }
    path.begin = row;
    path.first_column = column;
    return path;
}

/* Makes `alignment` the path, unless the CIGARs overflow. */
HOST_DEVICE void take_path(const Context *context, const DpTask *task, const Matrix *matrix, const Path *path,
                           int score, Alignment *alignment, CigarList *cigars) {
    uint32_t count = path->operations > 1 ? (uint32_t)path->operations : 0;
    uint32_t *cigar = count ? take_operations(cigars, count) : NULL;
    if (count && !cigar)
        return;
    if (count > SHORT_CIGAR)
        trace_path(context, task, matrix, path->end - 1, path->last_column, 0, cigar + count);
    for (uint32_t i = 0; i < count && i < SHORT_CIGAR; i++)
        cigar[count - 1 - i] = path->last[i];
    alignment->cigar = cigar;
    alignment->cigar_length = (uint16_t)count;
    alignment->start = task->start + path->first_column;
    alignment->span = path->last_column + 1 - path->first_column;
    alignment->begin = (uint16_t)path->begin;
    alignment->end = (uint16_t)path->end;
    alignment->edits = (uint16_t)path->edits;
    alignment->score = (int16_t)score;
}

/* A DP may find another of the read's alignments, which has a slot of its own: the far side of a long indel, or a
 * better copy of a tandem repeat if its score `is_known`. A real alignment must then keep its slot. */
HOST_DEVICE bool loses_alignment(const Context *context, const Alignment *alignment, const Path *path, bool is_known) {
    ReadInterval own = {alignment->begin, alignment->end}, traced = {path->begin, path->end};
    return alignment->score >= paired_threshold(context, alignment->read) &&
           (!same_part(own, traced) || (!path->on_diagonal && is_known));
}

/* Puts the path of a grid's task in the task's slot. */
HOST_DEVICE void backtrack(const Context *context, const DpGrid *grid, uint32_t number, DpResult result,
                           const ReadScores *scores, AlignmentList *alignments, CigarList *cigars) {
    const DpTask *task = grid_task(grid, number);
    Alignment *alignment = &alignments->items[task->alignment];
    Matrix matrix = {grid->matrix + grid_offset(grid, number, grid->rows), grid->simd_lanes,
                     (ptrdiff_t)grid->rows * grid->simd_lanes, 0};
    Strand strand = strand_of(context, task->read, task->reverse);
    int row = strand.length - 1;
    while (row > 0 && cell(&matrix, row, result.end) + row_end(&strand, row) != result.score)
        row--;
    Path path = trace_path(context, task, &matrix, row, result.end, first_diagonal(alignment) - task->start, NULL);
    int score = result.score + path.discount;
    if (score <= alignment->score ||
        (!task->whole_window && loses_alignment(context, alignment, &path, score <= best_score(&scores[task->read]))))
        return;
    take_path(context, task, &matrix, &path, score, alignment, cigars);
    if (task->whole_window)
        alignment->window_rival = (int16_t)(result.ties >= TANDEM_TIES ? score : result.rival);
}

/* Stage, for each narrowed winner of a grid with a matrix. */
HOST_DEVICE void trace_winner(const Context *context, const DpGrid *grid, const TaskList *winners,
                              const ReadScores *scores, AlignmentList *alignments, CigarList *cigars, uint32_t number) {
    backtrack(context, grid, number, winners->results[grid_task_number(grid, number)], scores, alignments, cigars);
}

/* Stage, for each task of a grid with a matrix, when every task was filled with one at once. */
HOST_DEVICE void trace_task(const Context *context, const DpGrid *grid, const ReadScores *scores, TaskList *tasks,
                            AlignmentList *alignments, CigarList *cigars, uint32_t number) {
    DpResult result = tasks->results[grid_task_number(grid, number)] = read_result(context, grid, number);
    if (is_winner(grid_task(grid, number), result))
        backtrack(context, grid, number, result, scores, alignments, cigars);
}
