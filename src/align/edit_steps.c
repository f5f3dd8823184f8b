/* The steps of the search within a number of edits, from a job's reads to their sorted hits. */
#include "align/seeds/edit_search.h"
#include "steps.h"

enum { HITS_DIVISOR = 16 }; /* their share of the arena */

/* Levels take the arena's two ends in turn, each in place of the one before its parents'. */
static Branch *take_level(JobRun *run, uint32_t count, uint32_t **child_offsets) {
    Arena *arena = &run->arena;
    bool lasting = run->levels++ % 2;
    *(lasting ? &arena->lasting : &arena->brief) = lasting ? run->before_levels.lasting : run->before_levels.brief;
    *child_offsets = arena_take(arena, ((size_t)count + 1) * sizeof **child_offsets, lasting);
    return arena_take(arena, count * sizeof(Branch), lasting);
}

static bool follow_level(JobRun *run) {
    BranchList *list = &run->work.branches;
    run->profile.branches += list->count;
    run->device->zero(run->device, list->read_children, run->work.context.reads.count * sizeof *list->read_children);
    run_stage(run, STAGE_follow_branch, list->count);
    run_stage(run, STAGE_count_children, list->count);
    run_stage(run, STAGE_thin_branches, list->count);
    return run_scan(run, list->child_offsets, list->count);
}

#define TAKE_ZEROED(run, array, count)                                                                                 \
    (TAKE_BRIEF(&(run)->arena, array, count) &&                                                                        \
     ((run)->device->zero((run)->device, array, (count) * sizeof *(array)), true))

bool open_edit_search(JobRun *run) {
    const Settings *settings = &run->work.context.settings;
    SeedList *seeds = &run->work.seeds;
    BranchList *list = &run->work.branches;
    uint32_t reads = run->work.context.reads.count;
    seeds->round = (SeedRound){.count = reads,
                               .seeds_a_read = most_edits(settings, run->job->max_length) + 2,
                               .seed_length = settings->seed_length};
    size_t ranks = (size_t)reads * (size_t)seeds->round.seeds_a_read;
    run->arena.brief = 0;
    list->count = reads * (uint32_t)part_count(settings, run->job->max_length);
    list->hit_count = &run->work.counts->edit_hits;
    list->hit_capacity = (uint32_t)(arena_room(&run->arena) / HITS_DIVISOR / sizeof *list->hits);
    TAKE_BRIEF(&run->arena, list->hits, list->hit_capacity);
    TAKE_BRIEF(&run->arena, list->read_children, reads);
    if (!TAKE_ZEROED(run, seeds->items, ranks) || !TAKE_ZEROED(run, seeds->hit_offsets, ranks + 1) ||
        !TAKE_ZEROED(run, seeds->disjoint, reads) || !TAKE_ZEROED(run, list->spared_ranks, reads))
        return false;
    run->before_levels = run->arena;
    if (!(list->items = take_level(run, list->count, &list->child_offsets)))
        return false;
    run_stage(run, STAGE_open_branch, list->count);
    return follow_level(run);
}

static bool sort_edit_hits(JobRun *run) {
    Work *work = &run->work;
    HitList *hits = &work->hits;
    uint32_t ranks = work->seeds.round.count * (uint32_t)work->seeds.round.seeds_a_read;
    run->arena = run->before_levels;
    run->profile.hits += hits->count = run->counts->edit_hits;
    TAKE_BRIEF(&run->arena, hits->candidate_offsets, hits->count + 1);
    /* The keys are in no order, and none has the top bit. Of a diagonal's, the best comes first. */
    hits->sorted = run_sort(run, work->branches.hits, hits->count, 0, 63, 63);
    if (!hits->sorted || !run_scan(run, work->seeds.hit_offsets, ranks))
        return false;
    run_stage(run, STAGE_budget_edit_hits, ranks);
    run_stage(run, STAGE_flag_edit_hit, hits->count);
    return run_scan(run, hits->candidate_offsets, hits->count);
}

/* The step repeats for each level. */
bool continue_edit_search(JobRun *run) {
    BranchList *list = &run->work.branches;
    uint32_t count = run->counts->scanned, *offsets = NULL;
    if (run->counts->edit_hits > list->hit_capacity)
        return false;
    if (count == 0)
        return sort_edit_hits(run);
    if (!(list->children = take_level(run, count, &offsets)))
        return false;
    run_stage(run, STAGE_list_children, list->count);
    list->items = list->children, list->child_offsets = offsets, list->count = count;
    run->next_step--;
    return follow_level(run);
}
