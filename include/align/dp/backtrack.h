/* Backtracking through a filled DP matrix, to a CIGAR and an edit distance. */
#pragma once
#include "align/dp/alignment.h"
#include "align/dp/dp.h"

typedef struct {
    const int16_t *cells;
    ptrdiff_t row_stride, column_stride;
} Matrix;

typedef struct {
    int begin, end;   /* rows */
    int first_column; /* the last is the result's end */
    int operations, edits;
    bool on_diagonal; /* it aligns a base on the diagonal that trace_path was asked about */
} Path;

HOST_DEVICE int cell(const Matrix *matrix, int row, int column) {
    return matrix->cells[row * matrix->row_stride + column * matrix->column_stride];
}

HOST_DEVICE void add_operation(Path *path, uint32_t *cigar_end, int length, int kind) {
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

/* Walks back from the result's end, and writes the CIGAR backwards from `cigar_end` unless that is NULL. It stays on a
 * diagonal as long as it can, so gaps come out leftmost. `diagonal` is a column less its row. */
HOST_DEVICE Path trace_path(const Context *context, const DpTask *task, DpResult result, const Matrix *matrix,
                            int64_t diagonal, uint32_t *cigar_end) {
    Strand strand = strand_of(context, task->read, task->reverse);
    int row = strand.length - 1, column = result.end, matched = 0;
    while (row > 0 && cell(matrix, row, column) + row_end(&strand, row) != result.score)
        row--;
    Path path = {0, row + 1, 0, 0, 0, false};
    for (;; row--, column--) {
        int base = row_base(&strand, row), reference_base = column_base(context, task, column);
        int before =
            cell(matrix, row, column) - substitution(&context->settings, strand.conversion, base, reference_base);
        path.edits += !base_fits(strand.conversion, base, reference_base) || base == BASE_N;
        path.on_diagonal |= column - row == diagonal;
        matched++;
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
        column -= max_int(gap, 0);
        row += min_int(gap, 0);
    }
    path.begin = row;
    path.first_column = column;
    return path;
}

/* Puts the path of a grid's task in the task's slot. */
HOST_DEVICE void backtrack(const Context *context, const DpGrid *grid, uint32_t number, DpResult result,
                           const ReadScores *scores, AlignmentList *alignments, CigarList *cigars) {
    const DpTask *task = grid_task(grid, number);
    Alignment *alignment = &alignments->items[task->alignment];
    Matrix matrix = {grid->matrix + grid_offset(grid, number, grid->rows), grid->simd_lanes,
                     (ptrdiff_t)grid->rows * grid->simd_lanes};
    Path path = trace_path(context, task, result, &matrix, first_diagonal(alignment) - task->start, NULL);
    /* The window may hold another of the read's alignments, which has a slot of its own: a better copy of a tandem
     * repeat, or the far side of a long indel. A real alignment then keeps its slot. */
    bool is_real = alignment->score >= paired_threshold(context, task->read) && !task->whole_window;
    if (!path.on_diagonal && is_real && result.score <= scores[task->read].best)
        return;
    alignment->cigar = NULL;
    alignment->cigar_length = 0;
    if (path.operations > 1) {
        uint32_t first = claim(cigars->count, (uint32_t)path.operations);
        if (first + (uint32_t)path.operations > cigars->capacity) {
            raise_to(cigars->overflowed, 1);
            return;
        }
        trace_path(context, task, result, &matrix, 0, cigars->items + first + path.operations);
        alignment->cigar = cigars->items + first;
        alignment->cigar_length = (uint16_t)path.operations;
    }
    alignment->start = task->start + path.first_column;
    alignment->span = (uint16_t)(result.end + 1 - path.first_column);
    alignment->begin = (uint16_t)path.begin;
    alignment->end = (uint16_t)path.end;
    alignment->edits = (uint16_t)path.edits;
    alignment->score = result.score;
    if (task->whole_window)
        alignment->window_rival = result.ties >= TANDEM_TIES ? result.score : result.rival;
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
