/* The recurrence of align/dp/dp.h with a task in each SIMD lane. */
#include "dp_fill.h"
#include "align/dp/dp.h"

/* An N gets a code that equals nothing on the other side. */
enum { READ_N = BASE_N, REFERENCE_N = BASE_N + 1 };

typedef struct {
    Scores base, unequal; /* the score when the bases differ */
    Scores start, end;
    Scores best, deletion; /* H and E, in the column before */
} Row;

/* Bit `bit` of each lane. */
static Scores lane_bits(Scores planes, int bit) {
    return planes >> bit & 1;
}

/* Sixteen bases of each lane's sequence. */
typedef struct {
    Scores low, high, ambiguous;
} Planes;

static void set_planes(Planes *planes, int lane, BaseWord word, int count) {
    planes->low[lane] = (int16_t)word.low;
    planes->high[lane] = (int16_t)word.high;
    planes->ambiguous[lane] = (int16_t)(word.ambiguous | ~low_bits(count));
}

static Scores plane_bases(const Planes *planes, int bit, int n_code) {
    Scores ambiguous = -lane_bits(planes->ambiguous, bit);
    return ((lane_bits(planes->low, bit) | lane_bits(planes->high, bit) << 1) & ~ambiguous) |
           (in_all_lanes(n_code) & ambiguous);
}

/* clip_score for each lane. */
static Scores clip_scores(Scores clipped, Scores limit, Scores penalty) {
    return choose((clipped >= 0) & (clipped <= limit), -penalty & (clipped != 0), in_all_lanes(DP_FORBIDDEN));
}

static int set_up_rows(const Context *context, const DpTask *const tasks[SIMD_LANES], Row *rows) {
    Scores length, limit[2], penalty[2];
    const BaseWord *words[SIMD_LANES];
    int count = 0;
    for (int lane = 0; lane < SIMD_LANES; lane++) {
        Strand strand = strand_of(context, tasks[lane]->read, tasks[lane]->reverse);
        words[lane] = strand.words;
        length[lane] = (int16_t)strand.length;
        for (int side = 0; side < 2; side++) {
            limit[side][lane] = (int16_t)min_int(strand.clips.limit[side], MAX_READ_LENGTH);
            penalty[side][lane] = (int16_t)strand.clips.penalty[side];
        }
        count = max_int(count, strand.length);
    }
    Planes planes = {{0}, {0}, {0}};
    for (int row = 0; row < count; row++) {
        for (int lane = 0; lane < SIMD_LANES && row % 16 == 0; lane++)
            set_planes(&planes, lane, bases_from(words[lane], row), length[lane] - row);
        Scores base = plane_bases(&planes, row % 16, READ_N), forbidden = in_all_lanes(DP_FORBIDDEN);
        rows[row] =
            (Row){base,
                  choose(base == READ_N, in_all_lanes(AMBIGUOUS_SCORE), in_all_lanes(-context->settings.mismatch)),
                  clip_scores(in_all_lanes(row), limit[0], penalty[0]),
                  clip_scores(length - (int16_t)(1 + row), limit[1], penalty[1]),
                  forbidden,
                  forbidden};
    }
    return count;
}

/* Returns the column's best. `converted` is what else a read may have for `base`, or NULL. A `plain` column has
 * no N and no anchor, and both kinds of gap cost the same. Inlined for each case of its last three arguments. */
static inline __attribute__((always_inline)) Scores fill_column(const Settings *settings, Row *rows, int count,
                                                                Scores base, Scores start, const Scores *converted,
                                                                bool plain, Scores *matrix) {
    const Scores gain = in_all_lanes(settings->match + settings->mismatch);
    const GapKind inserted = plain ? GAP_DELETION : GAP_INSERTION; /* so that the two gaps share a subtraction */
    const Scores open_deletion = in_all_lanes(gap_cost(settings, GAP_DELETION, 1));
    const Scores open_insertion = in_all_lanes(gap_cost(settings, inserted, 1));
    const Scores extend_deletion = in_all_lanes(settings->gap_extend[GAP_DELETION]);
    const Scores extend_insertion = in_all_lanes(settings->gap_extend[inserted]);
    const Scores floor = choose(base == REFERENCE_N, in_all_lanes(AMBIGUOUS_SCORE), in_all_lanes(DP_FORBIDDEN));
    Scores diagonal = in_all_lanes(DP_FORBIDDEN), insertion = diagonal, best = in_all_lanes(NO_SCORE);
    for (int i = 0; i < count; i++) {
        Row *row = &rows[i];
        Scores fits = converted ? (row->base == base) | (row->base == *converted) : row->base == base;
        Scores score = (fits & gain) + row->unequal;
        Scores matched =
            plain ? larger(diagonal, row->start) + score : larger(diagonal, row->start + start) + larger(score, floor);
        if (matrix)
            matrix[i] = matched;
        best = larger(best, matched + row->end);
        diagonal = row->best;
        row->best = larger(matched, larger(row->deletion, insertion));
        row->deletion = larger(row->deletion - extend_deletion, matched - open_deletion);
        insertion = larger(insertion - extend_insertion, matched - open_insertion);
    }
    return best;
}

static bool any_lane(Scores mask) {
    int16_t any = 0;
    for (int lane = 0; lane < SIMD_LANES; lane++)
        any |= mask[lane];
    return any;
}

/* `convertible` is the base that each lane's conversion changes, which flips its high bit. */
__attribute__((noinline)) static Scores fill_bisulfite_column(const Settings *settings, Row *rows, int count,
                                                              Scores base, Scores start, Scores convertible,
                                                              Scores *matrix) {
    Scores converted = base ^ ((base == convertible) & 2);
    return fill_column(settings, rows, count, base, start, &converted, false, matrix);
}

static void fill_group(const Context *context, const DpGrid *grid, uint32_t first) {
    const DpTask *tasks[SIMD_LANES];
    Scores start_before, widths, convertible;
    int columns = 0;
    for (int lane = 0; lane < SIMD_LANES; lane++) {
        tasks[lane] = grid_task(grid, first + (uint32_t)lane);
        start_before[lane] = (int16_t)(tasks[lane]->start_before + INT16_MIN);
        widths[lane] = (int16_t)(tasks[lane]->columns + INT16_MIN);
        Conversion conversion = conversion_on_strand(read_conversion(context, tasks[lane]->read), tasks[lane]->reverse);
        convertible[lane] = conversion == CONVERSION_C_TO_T ? BASE_C : BASE_G;
        columns = max_int(columns, tasks[lane]->columns);
    }
    Row rows[MAX_READ_LENGTH];
    int count = set_up_rows(context, tasks, rows);
    Scores *best = (Scores *)(void *)(grid->column_best + grid_offset(grid, first, 1));
    Scores *matrix = grid->matrix ? (Scores *)(void *)(grid->matrix + grid_offset(grid, first, grid->rows)) : NULL;
    const int *open = context->settings.gap_open, *extend = context->settings.gap_extend;
    bool equal_gaps = open[GAP_DELETION] == open[GAP_INSERTION] && extend[GAP_DELETION] == extend[GAP_INSERTION];
    Planes planes = {{0}, {0}, {0}};
    for (int column = 0; column < columns; column++) {
        for (int lane = 0; lane < SIMD_LANES && column % 16 == 0; lane++)
            if (column < tasks[lane]->columns)
                set_planes(&planes, lane, bases_from(context->reference.words, tasks[lane]->start + column), 16);
        Scores base = plane_bases(&planes, column % 16, REFERENCE_N);
        Scores at = in_all_lanes(column + INT16_MIN); /* so that signed lanes compare 16-bit columns */
        Scores start = (at >= start_before) & DP_FORBIDDEN;
        /* What a lane computes past its window is never read. */
        bool plain = equal_gaps && !any_lane(((base == REFERENCE_N) | start) & (at < widths));
        if (converts_bases(&context->settings))
            best[column] = fill_bisulfite_column(&context->settings, rows, count, base, start, convertible,
                                                 matrix ? matrix + (ptrdiff_t)column * grid->rows : NULL);
        else if (matrix)
            best[column] = fill_column(&context->settings, rows, count, base, start, NULL, false,
                                       matrix + (ptrdiff_t)column * grid->rows);
        else if (plain)
            best[column] = fill_column(&context->settings, rows, count, base, start, NULL, true, NULL);
        else
            best[column] = fill_column(&context->settings, rows, count, base, start, NULL, false, NULL);
    }
}

void FOR_THIS_SET(fill_grid)(const void *arguments, uint32_t first, uint32_t end, void *stream) {
    (void)stream;
    const Work *work = arguments;
    for (; first < end; first += SIMD_LANES)
        fill_group(&work->context, &work->grid, first);
}
