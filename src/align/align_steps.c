/* The steps from candidates to placements, around the two rounds of DP. */
#include "align/dp/long_gap.h"
#include "job_run.h"

static uint32_t alignment_slots(const Work *work) {
    return work->alignments.seeded * (work->context.paired ? 1 + RESCUE_SLOTS : 1);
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
    TAKE_LASTING(&run->arena, work->rescues.anchors.items, seeded);
    if (!open_bands(run, ROUND_CANDIDATES, seeded))
        return false;
    work->rescues.anchors.count = &work->counts->anchors;
    run_stage(run, STAGE_align_shortlist, work->context.reads.count);
    return true;
}

bool score_candidate_bands(JobRun *run) {
    return score_bands(run, ROUND_CANDIDATES);
}

bool plan_rescues(JobRun *run) {
    if (!trace_bands(run, ROUND_CANDIDATES))
        return false;
    if (run->work.context.paired) {
        run_stage(run, STAGE_join_alignment, run->work.alignments.seeded);
        run_stage(run, STAGE_plan_rescue, run->work.alignments.seeded);
    }
    return true;
}

bool rescue_mates(JobRun *run) {
    uint32_t anchors = run->counts->anchors;
    run->profile.windows += anchors;
    run->arena.brief = 0;
    if (!open_tasks(run, run->work.alignments.seeded + RESCUE_SLOTS * anchors) ||
        !open_bands(run, ROUND_RESCUES, RESCUE_SLOTS * anchors))
        return false;
    run_stage(run, STAGE_rescue_mate, anchors);
    return true;
}

bool score_rescue_bands(JobRun *run) {
    return score_bands(run, ROUND_RESCUES);
}

bool plan_wide_dps(JobRun *run) {
    if (!trace_bands(run, ROUND_RESCUES))
        return false;
    run_stage(run, STAGE_plan_wide_dp, alignment_slots(&run->work));
    return true;
}

bool report_reads(JobRun *run) {
    Work *work = &run->work;
    PlacementList *placements = &work->placements;
    uint32_t reads = work->context.reads.count, slots = alignment_slots(work);
    size_t most = work->alignments.seeded + (size_t)RESCUE_SLOTS * run->counts->anchors;
    most += lists_further_hits(&work->context.settings) ? work->candidates.count : 0;
    *placements = (PlacementList){.count = &work->counts->placements,
                                  .operation_count = &work->counts->placed_operations,
                                  .first = run->job->placement_count,
                                  .first_operation = run->job->operation_count};
    run->arena.brief = 0;
    TAKE_BRIEF(&run->arena, work->likelihoods, slots);
    TAKE_BRIEF(&run->arena, work->pairings, slots);
    TAKE_BRIEF(&run->arena, placements->choices, slots);
    TAKE_BRIEF(&run->arena, placements->reads, reads);
    TAKE_BRIEF(&run->arena, placements->items, most);
    /* Two clips and a match for each placement, and the operations of those with gaps, twice where two are joined. */
    const uint32_t *traced = run->counts->operations;
    TAKE_BRIEF(&run->arena, placements->operations,
               3 * most + 2 * ((size_t)traced[ROUND_CANDIDATES] + traced[ROUND_RESCUES] + traced[ROUND_WINDOWS] +
                               (size_t)LONG_GAP_OPERATIONS * reads + lifted_operations(run, most)));
    if (run->arena.exhausted || !lift_alignments(run, most, slots))
        return false;
    run_stage(run, STAGE_rate_alignment, slots);
    run_stage(run, STAGE_pair_alignment, slots);
    run_stage(run, STAGE_report_fragment, run_fragments(run));
    if (has_haplotypes(&work->context.haplotypes))
        run_stage(run, STAGE_clip_insertions, run_fragments(run));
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
