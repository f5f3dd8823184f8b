/* Fills bands, a task in each SIMD lane. E and F are kept without the cost of their gap's first base. */
#pragma once
#include "align/dp/band.h"
#include "device/scores.h"

enum { LANE_BITS = 16, WORD_CHUNKS = 64 / LANE_BITS };

/* What each lane's read has in all its rows. */
typedef struct {
    Scores last_row, first_end; /* the rows between which an alignment may end */
    Scores last_start;          /* the last row where one may start */
    Scores clip[2];             /* what a clip adds */
    int rows;                   /* of the longest */
} BandLimits;

/* 64 rows of each lane, as bit planes. */
typedef struct {
    Scores low[WORD_CHUNKS], high[WORD_CHUNKS], ambiguous[WORD_CHUNKS];
    Scores convertible[WORD_CHUNKS];                      /* the base fits either high bit */
    Scores next_low[WORD_CHUNKS], next_high[WORD_CHUNKS]; /* the reference's base that enters the band in that row */
} BandBases;

typedef struct {
    Scores best[BAND], insertion[BAND + 1]; /* H of the row before, and F of this one a cell to the left */
    Scores low, high;                       /* the reference under the band */
} BandState;

/* Past the last task, a group's spare lanes repeat it. */
SIMD_CODE const DpTask *band_task(const BandGrid *grid, uint32_t number) {
    return &grid->tasks[number < grid->count ? number : grid->count - 1];
}

SIMD_CODE void start_bands(const Context *context, const BandGrid *grid, uint32_t first, BandLimits *limits,
                           BandState *state) {
    for (int lane = 0; lane < SIMD_LANES; lane++) {
        const DpTask *task = band_task(grid, first + (uint32_t)lane);
        Strand strand = strand_of(context, task->read, task->reverse);
        BaseWord before = bases_from(context->reference.words, task->start - 1);
        set_lane(&limits->last_row, lane, strand.length - 1);
        set_lane(&limits->first_end, lane, strand.length - 1 - min_int(strand.clips.limit[1], strand.length));
        set_lane(&limits->last_start, lane, min_int(strand.clips.limit[0], strand.length));
        set_lane(&limits->clip[0], lane, -strand.clips.penalty[0]);
        set_lane(&limits->clip[1], lane, -strand.clips.penalty[1]);
        set_lane(&state->low, lane, (int)before.low);
        set_lane(&state->high, lane, (int)before.high);
        limits->rows = max_int(limits->rows, strand.length);
    }
    UNROLLED
    for (int b = 0; b < BAND; b++)
        state->best[b] = state->insertion[b + 1] = as_running(in_all_lanes(DP_FORBIDDEN));
}

SIMD_CODE void load_band_bases(const Context *context, const BandGrid *grid, uint32_t first, int row,
                               BandBases *bases) {
    for (int lane = 0; lane < SIMD_LANES; lane++) {
        const DpTask *task = band_task(grid, first + (uint32_t)lane);
        BaseWord read = strand_words(context, task->read, task->reverse)[row / 64];
        BaseWord next = bases_from(context->reference.words, task->start + row + BAND - 1);
        Conversion conversion = conversion_on_strand(read_conversion(context, task->read), task->reverse);
        uint64_t convertible = conversion == CONVERSION_NONE     ? 0
                               : conversion == CONVERSION_C_TO_T ? read.low & read.high
                                                                 : ~read.low & ~read.high;
        UNROLLED
        for (int chunk = 0; chunk < WORD_CHUNKS; chunk++) {
            set_lane(&bases->low[chunk], lane, (int)(read.low >> chunk * LANE_BITS));
            set_lane(&bases->high[chunk], lane, (int)(read.high >> chunk * LANE_BITS));
            set_lane(&bases->ambiguous[chunk], lane, (int)(read.ambiguous >> chunk * LANE_BITS));
            set_lane(&bases->convertible[chunk], lane, (int)(convertible >> chunk * LANE_BITS));
            set_lane(&bases->next_low[chunk], lane, (int)(next.low >> chunk * LANE_BITS));
            set_lane(&bases->next_high[chunk], lane, (int)(next.high >> chunk * LANE_BITS));
        }
    }
}

/* `fits` has a bit for each cell, and `unequal` is the score of one that doesn't. Returns the row's best, running. */
SIMD_CODE Scores fill_band_row(const Settings *settings, BandState *state, Scores fits, Scores unequal, Scores start,
                               Scores cells[BAND]) {
    const Scores open_deletion = as_addend(in_all_lanes(-gap_cost(settings, GAP_DELETION, 1)));
    const Scores open_insertion = as_addend(in_all_lanes(-gap_cost(settings, GAP_INSERTION, 1)));
    const Scores extend_deletion = as_addend(in_all_lanes(-settings->gap_extend[GAP_DELETION]));
    const Scores extend_insertion = as_addend(in_all_lanes(-settings->gap_extend[GAP_INSERTION]));
    const int gain = settings->match + settings->mismatch;
    Scores deletion = as_running(in_all_lanes(DP_FORBIDDEN)), best = deletion;
    UNROLLED
    for (int b = 0; b < BAND; b++) {
        Scores matched = add(larger(state->best[b], start), add(unequal, if_bit(fits, b, gain))),
               insertion = state->insertion[b + 1];
        cells[b] = matched;
        best = larger(best, matched);
        state->best[b] = sum_or_larger(insertion, open_insertion, sum_or_larger(deletion, open_deletion, matched));
        state->insertion[b] = sum_or_larger(insertion, extend_insertion, matched);
        deletion = sum_or_larger(deletion, extend_deletion, matched);
    }
    return best;
}

/* Of the SIMD_LANES tasks from `first` on. Among equal scores an alignment ends at the read's end, or else early.
 * `with_matrix` is to be a constant. */
SIMD_CODE void fill_bands(const Context *context, const BandGrid *grid, uint32_t first, bool with_matrix) {
    const Scores none = in_all_lanes(0), forbidden = in_all_lanes(DP_FORBIDDEN);
    const ptrdiff_t stride = grid->interleaved / SIMD_LANES;
    BandLimits limits = {none, none, none, {none, none}, 0};
    BandState state = {{none}, {none}, none, none};
    BandBases bases = {{none}, {none}, {none}, {none}, {none}, {none}};
    start_bands(context, grid, first, &limits, &state);
    Scores best = in_all_lanes(NO_SCORE), best_row = none, cells[BAND];
    Scores *matrix = with_matrix ? (Scores *)(void *)(grid->matrix + band_offset(grid, first)) : NULL;
    for (int row = 0; row < limits.rows; row++) {
        if (row % 64 == 0)
            load_band_bases(context, grid, first, row, &bases);
        const int chunk = row % 64 / LANE_BITS, bit = row % LANE_BITS;
        const Scores at = in_all_lanes(row), is_n = if_bit(bases.ambiguous[chunk], bit, -1);
        state.low = shift_in(state.low, bases.next_low[chunk], bit);
        state.high = shift_in(state.high, bases.next_high[chunk], bit);
        Scores differs =
            (state.low ^ if_bit(bases.low[chunk], bit, -1)) |
            ((state.high ^ if_bit(bases.high[chunk], bit, -1)) & ~if_bit(bases.convertible[chunk], bit, -1));
        Scores unequal = choose(is_n, in_all_lanes(AMBIGUOUS_SCORE), in_all_lanes(-context->settings.mismatch));
        Scores start = row == 0 ? none : choose(is_greater(at, limits.last_start), forbidden, limits.clip[0]);
        Scores total =
            fill_band_row(&context->settings, &state, ~(differs | is_n), as_addend(unequal), as_running(start), cells);
        UNROLLED
        for (int b = 0; b < BAND && with_matrix; b++, matrix += stride)
            *matrix = as_plain(cells[b]);
        Scores is_inner = is_greater(limits.last_row, at);
        total = as_plain(add(total, as_addend(limits.clip[1] & is_inner)));
        Scores wins = choose(is_inner, is_greater(total, best), ~is_greater(best, total)) &
                      ~(is_greater(limits.first_end, at) | is_greater(at, limits.last_row));
        best = choose(wins, total, best);
        best_row = choose(wins, at, best_row);
    }
    *(Scores *)(void *)(grid->best_scores + first) = best;
    *(Scores *)(void *)(grid->best_rows + first) = best_row;
}
