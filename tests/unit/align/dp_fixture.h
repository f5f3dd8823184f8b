/* What the tests of the DP in windows and in bands share. */
#pragma once
#include "align/alignments/links.h"
#include "align_fixture.h"

typedef struct {
    Settings settings;
    int count;
    TestRead reads[MOST_READS];
    DpTask tasks[MOST_READS]; /* one a read, each with the slot of its own number */
} Problem;

/* Gotoh's three states in plain integers. */
typedef struct {
    int aligned, deleted, inserted;
} Cell;

static const Cell NO_CELL = {IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE};

/* `fresh` is the score of starting here. A gap may not follow a gap of the other kind. */
static inline Cell textbook_cell(const Settings *settings, int fresh, int substitution, const Cell *diagonal,
                                 const Cell *left, const Cell *above) {
    const int *open = settings->gap_open, *extend = settings->gap_extend;
    int onward = max_int(diagonal->aligned, max_int(diagonal->deleted, diagonal->inserted));
    return (Cell){max_int(fresh, onward) + substitution,
                  max_int(left->aligned - open[GAP_DELETION], left->deleted) - extend[GAP_DELETION],
                  max_int(above->aligned - open[GAP_INSERTION], above->inserted) - extend[GAP_INSERTION]};
}

/* An alignment as the DP reports it. Columns count from the task's start, and gaps have their affine costs. */
typedef struct {
    int score, first_column, span, begin, end, edits, operations;
    uint32_t cigar[2 * MAX_READ_LENGTH];
} Traced;

/* What inserted bases score as a copy of the reference that ends or starts at `next`. */
static inline int naive_duplication(const Settings *settings, const uint8_t *inserted, const uint8_t *next,
                                    int length) {
    int before = 0, after = 0;
    for (int i = 0; i < length; i++) {
        before += naive_substitution(settings, inserted[i], next[i - length]);
        after += naive_substitution(settings, inserted[i], next[i]);
    }
    return max_int(0, max_int(before, after) - BAND_REACH * settings->match);
}

static inline void fetch_path(Bench *bench, const Problem *problem, const DpTask *task, const Alignment *slot,
                              Traced *path) {
    *path = (Traced){.score = slot->score};
    if (slot->score == NO_SCORE)
        return;
    *path = (Traced){slot->score,
                     (int)(slot->start - task->start),
                     slot->span,
                     slot->begin,
                     slot->end,
                     slot->edits,
                     slot->cigar ? slot->cigar_length : 1,
                     {cigar_operation(slot->span, CIGAR_MATCH)}};
    if (slot->cigar)
        bench_copy(bench, path->cigar, slot->cigar, slot->cigar_length * sizeof *slot->cigar);
    const TestRead read = read_on_strand(&problem->reads[task->read], task->reverse);
    const uint8_t *row = read.bases + slot->begin, *column = bench->genome->bases + slot->start;
    for (int i = 0; i < path->operations; i++) {
        int length = cigar_count(path->cigar[i]), kind = cigar_kind(path->cigar[i]);
        int flank = (int)min_int64(row - read.bases, read.bases + read.length - row - length);
        if (kind == CIGAR_INSERTION && flank >= MIN_DUPLICATION_FLANK)
            path->score -= naive_duplication(&problem->settings, row, column, length);
        if (kind != CIGAR_MATCH)
            path->score -= link_discount(&problem->settings, kind == CIGAR_DELETION ? length : -length);
        row += spans_read(kind) ? length : 0;
        column += spans_reference(kind) ? length : 0;
    }
}

/* Walks the CIGAR over the two sequences, within the first `band` diagonals unless that is 0. Returns its gaps. */
static inline int check_path(const Bench *bench, uint64_t seed, const Problem *problem, const DpTask *task,
                             const Traced *path, int band) {
    const Settings *settings = &problem->settings;
    const TestRead read = read_on_strand(&problem->reads[task->read], task->reverse);
    const uint8_t *window = bench->genome->bases + task->start;
    int row = path->begin, column = path->first_column, edits = 0;
    int score =
        naive_clip(settings, task->reverse, row) + naive_clip(settings, !task->reverse, read.length - path->end);
    expect_true(column >= 0 && column < task->start_before && path->operations % 2 == 1);
    for (int i = 0; i < path->operations; i++) {
        int length = cigar_count(path->cigar[i]), operation = (int)(path->cigar[i] & 15);
        expect_true(length > 0 && (operation == CIGAR_MATCH) == (i % 2 == 0));
        expect_true(band == 0 || (column >= row && column < row + band));
        for (int k = 0; operation == CIGAR_MATCH && k < length; k++, row++, column++) {
            score += naive_substitution(settings, read.bases[row], window[column]);
            edits += read.bases[row] != window[column] || window[column] == BASE_N;
        }
        if (operation == CIGAR_MATCH)
            continue;
        int before = naive_substitution(settings, read.bases[row - 1], window[column - 1]);
        *(operation == CIGAR_INSERTION ? &row : &column) += length;
        GapKind kind = operation == CIGAR_INSERTION ? GAP_INSERTION : GAP_DELETION;
        score -= settings->gap_open[kind] + length * settings->gap_extend[kind];
        edits += length;
        bool could_move_left = naive_substitution(settings, read.bases[row - 1], window[column - 1]) >= before;
        expect_true(!could_move_left || cigar_count(path->cigar[i - 1]) == 1);
    }
    expect_equal(score, path->score);
    expect_equal(edits, path->edits);
    expect_equal(row, path->end);
    expect_equal(column, path->first_column + path->span);
    return path->operations / 2;
}
