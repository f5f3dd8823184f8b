/* The steps from candidates to placements, around the rounds of DP. */
#include "align/chains/runs.h"
#include "steps.h"

enum { USUAL_CHAIN_OPERATIONS = 4 };

static uint32_t alignment_slots(const Work *work) {
    return work->alignments.seeded * (work->context.paired ? 1 + RESCUE_SLOTS : 1);
}

/* Few alignments become chains, but one read's must always fit, each of them twice. */
static bool chain_alignments(JobRun *run, DpRound round, Stage stage, uint32_t count) {
    size_t worst = (size_t)count * 2 * MAX_RUN_OPERATIONS, usual = (size_t)count * USUAL_CHAIN_OPERATIONS;
    TAKE_BRIEF(&run->arena, run->work.unfinished.items, count);
    if (!open_cigars(run, &run->work.counts->chained_operations[round], usual, worst) || run->arena.exhausted)
        return false;
    run->work.unfinished.count = &run->work.counts->unfinished[round];
    run_stage(run, stage, count);
    run_stage(run, STAGE_finish_chain, count);
    return true;
}

bool shortlist_candidates(JobRun *run) {
    Work *work = &run->work;
    uint32_t reads = work->context.reads.count;
    run->arena.brief = 0;
    TAKE_BRIEF(&run->arena, work->shortlist.keys, work->candidates.count);
    TAKE_BRIEF(&run->arena, work->shortlist.reads, reads);
    if (!TAKE_LASTING(&run->arena, work->alignments.reads, reads))
        return false;
    work->alignments.total = &work->counts->alignments;
    run->device->zero(run->device, work->shortlist.reads, reads * sizeof *work->shortlist.reads);
    run_stage(run, STAGE_shortlist_candidate, work->candidates.count);
    run_stage(run, STAGE_cut_shortlist, reads);
    return true;
}

bool align_shortlists(JobRun *run) {
    Work *work = &run->work;
    uint32_t seeded = work->alignments.seeded = run->counts->alignments;
    run->profile.alignments += seeded;
    TAKE_LASTING(&run->arena, work->alignments.items, alignment_slots(work));
    TAKE_LASTING(&run->arena, work->rescues.partners, seeded);
    TAKE_LASTING(&run->arena, work->rescues.placed.items, seeded);
    if (!open_bands(run, ROUND_CANDIDATES, seeded))
        return false;
    work->rescues.placed.count = &work->counts->rescues;
    run_stage(run, STAGE_align_shortlist, work->context.reads.count);
    return true;
}

bool score_candidate_bands(JobRun *run) {
    return score_bands(run, ROUND_CANDIDATES);
}

bool plan_rescues(JobRun *run) {
    if (!trace_bands(run, ROUND_CANDIDATES) ||
        !chain_alignments(run, ROUND_CANDIDATES, STAGE_chain_alignment, run->work.alignments.seeded))
        return false;
    if (run->work.context.paired) {
        run_stage(run, STAGE_join_alignment, run->work.alignments.seeded);
        run_stage(run, STAGE_plan_rescue, run->work.alignments.seeded);
    }
    return true;
}

bool rescue_mates(JobRun *run) {
    uint32_t windows = run->counts->rescues;
    run->profile.windows += windows;
    run->arena.brief = 0;
    if (!open_tasks(run, run->work.alignments.seeded + RESCUE_SLOTS * windows) ||
        !open_bands(run, ROUND_RESCUES, RESCUE_SLOTS * windows))
        return false;
    run_stage(run, STAGE_rescue_mate, windows);
    return true;
}

bool score_rescue_bands(JobRun *run) {
    return score_bands(run, ROUND_RESCUES);
}

bool plan_windows(JobRun *run) {
    if (!trace_bands(run, ROUND_RESCUES) ||
        !chain_alignments(run, ROUND_RESCUES, STAGE_chain_rescued, run->counts->rescues))
        return false;
    run_stage(run, STAGE_plan_window, alignment_slots(&run->work));
    return true;
}

bool report_reads(JobRun *run) {
    Work *work = &run->work;
    PlacementList *placements = &work->placements;
    uint32_t reads = work->context.reads.count, slots = alignment_slots(work);
    size_t most = work->alignments.seeded + (size_t)RESCUE_SLOTS * run->counts->rescues;
    most += lists_further_hits(&work->context.settings) ? work->candidates.count : 0;
    *placements = (PlacementList){.count = &work->counts->placements,
                                  .operation_count = &work->counts->placed_operations,
                                  .first = run->job->placement_count,
                                  .first_operation = run->job->operation_count};
    run->arena.brief = 0;
    TAKE_BRIEF(&run->arena, work->likelihoods, slots);
    TAKE_BRIEF(&run->arena, work->pairings, slots);
    TAKE_BRIEF(&run->arena, work->primaries, reads);
    TAKE_BRIEF(&run->arena, work->choices.items, slots);
    TAKE_BRIEF(&run->arena, work->choices.primaries, reads);
    TAKE_BRIEF(&run->arena, placements->reads, reads);
    TAKE_BRIEF(&run->arena, placements->items, most);
    /* Two clips and a match for each placement, and the operations of those with gaps. */
    const uint32_t *traced = run->counts->operations, *chained = run->counts->chained_operations;
    TAKE_BRIEF(&run->arena, placements->operations,
               3 * most + traced[ROUND_CANDIDATES] + traced[ROUND_RESCUES] + traced[ROUND_WINDOWS] +
                   chained[ROUND_CANDIDATES] + chained[ROUND_RESCUES] + lifted_operations(run, most));
    if (run->arena.exhausted || !lift_alignments(run, most, slots))
        return false;
    run_stage(run, STAGE_rate_alignment, slots);
    run_stage(run, STAGE_rate_read, reads);
    run_stage(run, STAGE_pair_alignment, slots);
    run_stage(run, STAGE_choose_primaries, run_fragments(run));
    if (splices(&work->context.settings) && pairs_mates(&work->context))
        run_stage(run, STAGE_keep_in_fragment, run_fragments(run));
    run_stage(run, STAGE_choose_records, reads);
    run_stage(run, STAGE_write_placements, reads);
    if (has_haplotypes(&work->context.haplotypes))
        run_stage(run, STAGE_clip_insertions, run_fragments(run));
    if (trims_poly_a(&work->context.settings))
        run_stage(run, STAGE_restore_poly_a, reads);
    if (trims(&work->context.settings))
        run_stage(run, STAGE_restore_tails, reads);
    return true;
}

/* Adds `count` items to the `*size` that the job's array has. */
static bool download(JobRun *run, Pages *array, uint32_t *size, const void *items, uint32_t count, size_t item_size) {
    size_t kept = *size * item_size;
    run->failed = !job_reserve(run->job, array, kept + count * item_size, run->error);
    if (!run->failed)
        run->device->copy(run->device, (char *)array->data + kept, items, count * item_size);
    *size += count;
    return !run->failed;
}

bool download_results(JobRun *run) {
    Job *job = run->job;
    const PlacementList *list = &run->work.placements;
    uint32_t reads = run->first_read;
    return download(run, &job->results, &reads, list->reads, run->work.context.reads.count, sizeof *list->reads) &&
           download(run, &job->placements, &job->placement_count, list->items, run->counts->placements,
                    sizeof *list->items) &&
           download(run, &job->operations, &job->operation_count, list->operations, run->counts->placed_operations,
                    sizeof *list->operations);
}
