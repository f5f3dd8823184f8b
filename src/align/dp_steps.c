/* The two steps of a DP round, under either memory scheme.
 *
 * When there is room for every task's matrix at once, one pass keeps them all. Otherwise a first pass only scores, and
 * a second fills matrices for the winners, in narrowed windows. */
#include "job_run.h"

/* CIGAR operations to make room for: a usual task's, and what one pair could need at worst. */
enum { USUAL_OPERATIONS = 16, SPARE_OPERATIONS = 1 << 12 };

bool open_tasks(JobRun *run, uint32_t capacity) {
    Work *work = &run->work;
    TAKE_BRIEF(&run->arena, work->tasks, capacity);
    TAKE_BRIEF(&run->arena, work->task_keys, capacity);
    if (run->arena.exhausted)
        return false;
    run->device->zero(run->device, &work->counts->round, sizeof work->counts->round);
    return true;
}

static bool open_operations(JobRun *run, uint32_t tasks) {
    Work *work = &run->work;
    size_t worst = (size_t)tasks * 2 * (size_t)run->job->max_length;
    size_t usual = (size_t)tasks * USUAL_OPERATIONS + SPARE_OPERATIONS;
    work->traced_capacity = (uint32_t)(work->read_count <= 2 || worst < usual ? worst : usual);
    return TAKE_LASTING(&run->arena, work->traced_operations, work->traced_capacity);
}

/* What a group of tasks takes of the grid's arrays. */
static size_t group_bytes(const JobRun *run, int columns, bool with_matrix) {
    int rows = with_matrix ? run->device->dp_rows(run->job->max_length) : 0;
    return (size_t)columns * (size_t)(rows + 1) * (size_t)run->device->dp_lanes * sizeof(int16_t);
}

static size_t groups_at_once(const JobRun *run, size_t bytes) {
    size_t room = arena_room(&run->arena) / 8 * 7, suited = run->device->dp_bytes;
    size_t groups = (room < suited ? room : suited) / bytes;
    return groups > 0 ? groups : 1;
}

/* Fills the listed tasks, narrowest first so that neighbours are alike, and runs `stage` on each filled grid. */
static bool fill_tasks(JobRun *run, uint32_t count, int columns, bool with_matrix, Stage stage) {
    DpGrid *grid = &run->work.grid;
    size_t brief = run->arena.brief, lanes = (size_t)run->device->dp_lanes;
    const uint64_t *order = run_sort(run, run->work.task_keys, count, 32, 33 + highest_bit((uint64_t)columns));
    size_t groups = groups_at_once(run, group_bytes(run, columns, with_matrix));
    size_t at_once = (size_t)min_int64((int64_t)groups, (int64_t)((count + lanes - 1) / lanes)) * lanes;
    *grid = (DpGrid){.lanes = (int)lanes,
                     .rows = run->device->dp_rows(run->job->max_length),
                     .max_length = run->job->max_length,
                     .columns = columns};
    TAKE_BRIEF(&run->arena, grid->column_best, at_once * (size_t)columns);
    if (with_matrix)
        TAKE_BRIEF(&run->arena, grid->matrix, at_once * (size_t)columns * (size_t)grid->rows);
    if (run->arena.exhausted)
        return false;
    for (size_t first = 0; first < count; first += at_once) {
        grid->order = order + first;
        grid->count = (uint32_t)(count - first < at_once ? count - first : at_once);
        run->device->fill_grid(run->device, &run->work);
        run_stage(run, stage, grid->count);
    }
    uint32_t filled = stage == STAGE_trace_winner ? run->counts->round.winner_columns : run->counts->round.task_columns;
    run->profile.cells[with_matrix] += (uint64_t)filled * (uint64_t)run->job->max_length;
    run->arena.brief = brief;
    return true;
}

bool score_tasks(JobRun *run) {
    uint32_t count = run->counts->round.tasks;
    int columns = run->counts->round.widest_task;
    run->profile.tasks += count;
    if (count == 0)
        return true;
    size_t fitting = groups_at_once(run, group_bytes(run, columns, true)) * (size_t)run->device->dp_lanes;
    bool fits = count <= fitting && group_bytes(run, columns, true) <= arena_room(&run->arena) / 2;
    if (run->options.traceback == TRACEBACK_ALL || (run->options.traceback == TRACEBACK_AUTO && fits))
        return open_operations(run, count) && fill_tasks(run, count, columns, true, STAGE_trace_task);
    return fill_tasks(run, count, columns, false, STAGE_narrow_winner);
}

bool trace_tasks(JobRun *run) {
    uint32_t count = run->counts->round.winners;
    run->profile.traced += count;
    return count == 0 || (open_operations(run, count) &&
                          fill_tasks(run, count, run->counts->round.widest_winner, true, STAGE_trace_winner));
}
