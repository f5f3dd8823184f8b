/* The two steps of DP, in bands and in windows: the first only scores, and the second fills matrices for the winners.
 *
 * A winner's window is narrowed. When there is room for every window's matrix at once, the first step keeps them all.
 */
#include "steps.h"

/* CIGAR operations to make room for: a usual task's, and what one pair could need at worst. */
enum { USUAL_OPERATIONS = 16, SPARE_OPERATIONS = 1 << 12 };

static bool take_tasks(JobRun *run, TaskList *tasks, TaskCounts *counts, uint32_t capacity) {
    tasks->counts = counts;
    TAKE_BRIEF(&run->arena, tasks->items, capacity);
    TAKE_BRIEF(&run->arena, tasks->keys, capacity);
    return TAKE_BRIEF(&run->arena, tasks->results, capacity);
}

bool open_tasks(JobRun *run, uint32_t capacity) {
    return take_tasks(run, &run->work.tasks, &run->work.counts->tasks, capacity);
}

bool open_bands(JobRun *run, DpRound round, uint32_t capacity) {
    run->work.bands.count = &run->work.counts->bands[round];
    return TAKE_BRIEF(&run->arena, run->work.bands.items, capacity);
}

bool open_cigars(JobRun *run, uint32_t *count, size_t usual, size_t worst) {
    Work *work = &run->work;
    usual += SPARE_OPERATIONS;
    work->cigars = (CigarList){.capacity = (uint32_t)(run_is_smallest_piece(run) || worst < usual ? worst : usual),
                               .overflowed = &work->counts->overflowed};
    work->cigars.count = count;
    return TAKE_LASTING(&run->arena, work->cigars.items, work->cigars.capacity);
}

static bool open_traced_cigars(JobRun *run, DpRound round, size_t tasks) {
    return open_cigars(run, &run->work.counts->operations[round], tasks * USUAL_OPERATIONS,
                       tasks * 2 * (size_t)run->job->max_length);
}

/* What a group of tasks takes of the grid's arrays. */
static size_t group_bytes(const JobRun *run, int columns, bool with_matrix) {
    int rows = with_matrix ? run->code->dp_rows(run->job->max_length) : 0;
    return (size_t)columns * (size_t)(rows + 1) * (size_t)run->code->simd_lanes * sizeof(int16_t);
}

static size_t groups_at_once(const JobRun *run, size_t bytes) {
    size_t room = arena_room(&run->arena) / 8 * 7, suited = run->code->grid_bytes;
    size_t groups = (room < suited ? room : suited) / bytes;
    return groups > 0 ? groups : 1;
}

static size_t band_groups(const JobRun *run, size_t count) {
    return (count + (size_t)run->code->interleaved_bands - 1) / (size_t)run->code->interleaved_bands;
}

/* Readies a grid with no matrix and no tasks yet. */
static bool take_band_grid(JobRun *run, size_t capacity) {
    BandGrid *grid = &run->work.band_grid;
    *grid = (BandGrid){.rows = run->job->max_length, .interleaved = run->code->interleaved_bands};
    TAKE_BRIEF(&run->arena, grid->best_scores, capacity);
    return TAKE_BRIEF(&run->arena, grid->best_rows, capacity);
}

static void fill_bands(JobRun *run, const DpTask *tasks, size_t count, Stage stage) {
    BandGrid *grid = &run->work.band_grid;
    grid->tasks = tasks;
    grid->count = (uint32_t)count;
    run->device->run(run->device, &run->code->fill_bands[grid->matrix != NULL], &run->work, grid->count);
    run_stage(run, stage, grid->count);
}

bool score_bands(JobRun *run, DpRound round) {
    Work *work = &run->work;
    size_t count = run->counts->bands[round];
    run->profile.bands += count;
    work->band_winners.count = &work->counts->band_winners[round];
    if (!TAKE_BRIEF(&run->arena, work->band_winners.items, count) ||
        !take_band_grid(run, band_groups(run, count) * (size_t)run->code->interleaved_bands))
        return false;
    if (count > 0)
        fill_bands(run, work->bands.items, count, STAGE_list_band_winner);
    return true;
}

bool trace_bands(JobRun *run, DpRound round) {
    size_t count = run->counts->band_winners[round], group = (size_t)run->code->interleaved_bands,
           cells = (size_t)run->job->max_length * BAND;
    if (count == 0 || !open_traced_cigars(run, round, count))
        return count == 0;
    size_t brief = run->arena.brief, groups = groups_at_once(run, group * (cells + 2) * sizeof(int16_t));
    size_t at_once = (size_t)min_int64((int64_t)groups, (int64_t)band_groups(run, count)) * group;
    if (!take_band_grid(run, at_once) || !TAKE_BRIEF(&run->arena, run->work.band_grid.matrix, at_once * cells))
        return false;
    for (size_t first = 0; first < count; first += at_once)
        fill_bands(run, run->work.band_winners.items + first, count - first < at_once ? count - first : at_once,
                   STAGE_trace_band);
    run->arena.brief = brief;
    return true;
}

/* Fills the listed tasks, narrowest first so that neighbours are alike, and runs `stage` on each filled grid. */
static bool fill_tasks(JobRun *run, const TaskList *tasks, TaskCounts counts, bool with_matrix, Stage stage) {
    DpGrid *grid = &run->work.grid;
    size_t brief = run->arena.brief, lanes = (size_t)run->code->simd_lanes, count = counts.count,
           columns = (size_t)counts.widest;
    int end_bit = 33 + highest_bit(columns);
    const uint64_t *order = run_sort(run, tasks->keys, counts.count, 32, end_bit, end_bit);
    size_t groups = groups_at_once(run, group_bytes(run, counts.widest, with_matrix));
    size_t at_once = (size_t)min_int64((int64_t)groups, (int64_t)((count + lanes - 1) / lanes)) * lanes;
    *grid = (DpGrid){.tasks = tasks->items,
                     .simd_lanes = (int)lanes,
                     .rows = run->code->dp_rows(run->job->max_length),
                     .max_length = run->job->max_length,
                     .columns = counts.widest};
    TAKE_BRIEF(&run->arena, grid->column_best, at_once * columns);
    if (with_matrix)
        TAKE_BRIEF(&run->arena, grid->matrix, at_once * columns * (size_t)grid->rows);
    if (run->arena.exhausted)
        return false;
    for (size_t first = 0; first < count; first += at_once) {
        grid->order = order + first;
        grid->count = (uint32_t)(count - first < at_once ? count - first : at_once);
        run->device->run(run->device, &run->code->fill_grid[with_matrix], &run->work, grid->count);
        run_stage(run, stage, grid->count);
    }
    run->profile.cells[with_matrix] += (uint64_t)counts.columns * (uint64_t)run->job->max_length;
    run->arena.brief = brief;
    return true;
}

bool score_tasks(JobRun *run) {
    Work *work = &run->work;
    TaskCounts counts = run->counts->tasks;
    run->profile.tasks += counts.count;
    if (counts.count == 0)
        return true;
    size_t bytes = group_bytes(run, counts.widest, true);
    bool fits = counts.count <= groups_at_once(run, bytes) * (size_t)run->code->simd_lanes &&
                bytes <= arena_room(&run->arena) / 2;
    if (run->options.traceback == TRACEBACK_ALL || (run->options.traceback == TRACEBACK_AUTO && fits))
        return open_traced_cigars(run, ROUND_WINDOWS, counts.count) &&
               fill_tasks(run, &work->tasks, counts, true, STAGE_trace_task);
    return take_tasks(run, &work->winners, &work->counts->winners, counts.count) &&
           fill_tasks(run, &work->tasks, counts, false, STAGE_narrow_winner);
}

bool trace_tasks(JobRun *run) {
    TaskCounts counts = run->counts->winners;
    run->profile.traced += counts.count;
    return counts.count == 0 || (open_traced_cigars(run, ROUND_WINDOWS, counts.count) &&
                                 fill_tasks(run, &run->work.winners, counts, true, STAGE_trace_winner));
}
