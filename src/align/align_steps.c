/* The steps from candidates to placements, around the two rounds of DP. */
#include "align/dp/alignment.h"
#include "job_run.h"

static uint32_t alignment_slots(const Work *work) {
    return work->seeded_alignments * (work->paired ? 1 + RESCUE_SLOTS : 1);
}

bool shortlist_candidates(JobRun *run) {
    run->arena.brief = 0;
    if (!TAKE_BRIEF(&run->arena, run->work.shortlist, run->candidate_count))
        return false;
    run_stage(run, STAGE_shortlist_candidate, run->candidate_count);
    run_stage(run, STAGE_cut_shortlist, run->work.read_count);
    return true;
}

bool adopt_alignments(JobRun *run) {
    Work *work = &run->work;
    work->seeded_alignments = run->counts->alignments;
    run->profile.alignments += work->seeded_alignments;
    TAKE_LASTING(&run->arena, work->alignments, alignment_slots(work));
    TAKE_LASTING(&run->arena, work->windows, work->seeded_alignments);
    if (!open_tasks(run, work->seeded_alignments))
        return false;
    run_stage(run, STAGE_adopt_shortlist, work->read_count);
    return true;
}

bool plan_rescues(JobRun *run) {
    if (run->work.paired) {
        run_stage(run, STAGE_join_alignment, run->work.seeded_alignments);
        run_stage(run, STAGE_plan_rescue, run->work.seeded_alignments);
    }
    return true;
}

bool rescue_mates(JobRun *run) {
    uint32_t windows = run->counts->windows;
    run->profile.windows += windows;
    run->arena.brief = 0;
    if (!open_tasks(run, windows))
        return false;
    run_stage(run, STAGE_rescue_mate, windows);
    return true;
}

bool report_reads(JobRun *run) {
    Work *work = &run->work;
    size_t most = work->seeded_alignments + (size_t)RESCUE_SLOTS * run->counts->windows;
    run->arena.brief = 0;
    TAKE_BRIEF(&run->arena, work->results, work->read_count);
    TAKE_BRIEF(&run->arena, work->placements, most);
    TAKE_BRIEF(&run->arena, work->placed_operations,
               3 * most + run->counts->traced_operations + (size_t)BRIDGE_OPERATIONS * work->read_count);
    if (run->arena.exhausted)
        return false;
    work->first_placement = run->job->placement_count;
    work->first_operation = run->job->operation_count;
    run_stage(run, STAGE_weigh_alignment, alignment_slots(work));
    run_stage(run, STAGE_pair_alignment, alignment_slots(work));
    run_stage(run, STAGE_report_fragment, work->read_count / (work->paired ? 2 : 1));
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
    const Work *work = &run->work;
    uint32_t reads = run->first_read;
    return download(run, &job->results, &reads, work->results, work->read_count, sizeof *work->results) &&
           download(run, &job->placements, &job->placement_count, work->placements, run->counts->placements,
                    sizeof *work->placements) &&
           download(run, &job->operations, &job->operation_count, work->placed_operations,
                    run->counts->placed_operations, sizeof *work->placed_operations);
}
