#include "job_run.h"

#include <inttypes.h>

#include "steps.h"
#include "support/log.h"

/* So that a piece's seeds and alignments, and the hits of its first round, can be counted in 32 bits. */
enum { MAX_PIECE_READS = 1 << 17 };

/* The same for the branches of a level of the search by edits. */
enum { MAX_EDIT_SEARCH_READS = 1 << 15 };

enum { JOBS_BEFORE_GROWTH = 8 };

#define SEEDING_STEPS search_seeds, locate_seeds, score_candidates, search_seeds_again, locate_seeds, score_candidates
#define TRIAL_STEPS search_seeds, locate_seeds, end_first_trial, search_seeds, locate_seeds, end_second_trial
#define EDIT_STEPS open_edit_search, continue_edit_search, score_candidates
#define ALIGNING_STEPS                                                                                                 \
    shortlist_candidates, align_shortlists, score_candidate_bands, plan_rescues, rescue_mates, score_rescue_bands,     \
        plan_windows, score_tasks, trace_tasks, report_reads, download_results

static Step *const WHOLE_RUN[] = {load_reads, SEEDING_STEPS, ALIGNING_STEPS, NULL};
static Step *const SEEDING_RUN[] = {load_reads, SEEDING_STEPS, export_candidates, NULL};
static Step *const WHOLE_RUN_WITH_TRIALS[] = {load_reads, TRIAL_STEPS, SEEDING_STEPS, ALIGNING_STEPS, NULL};
static Step *const SEEDING_RUN_WITH_TRIALS[] = {load_reads, TRIAL_STEPS, SEEDING_STEPS, export_candidates, NULL};
static Step *const WHOLE_RUN_BY_EDITS[] = {load_reads, EDIT_STEPS, ALIGNING_STEPS, NULL};
static Step *const SEEDING_RUN_BY_EDITS[] = {load_reads, EDIT_STEPS, export_candidates, NULL};
static Step *const SEEDED_RUN[] = {load_reads, import_candidates, ALIGNING_STEPS, NULL};

static void start_piece(JobRun *run) {
    uint32_t left = run->job->read_count - run->first_read;
    run->work = (Work){.context = run->shared};
    run->work.context.paired = run->job->paired;
    run->work.context.model = run->job->model;
    run->work.context.model.max_intron = run->shared.settings.max_intron;
    if (run->job->junctions)
        run->work.context.junctions = run->job->junctions[run->junction_set].table;
    run->work.context.settings.reseed &= !run->job->skips_reseeding;
    run->work.context.reads.count = left < run->piece_reads ? left : run->piece_reads;
    run->arena = (Arena){.memory = run->arena.memory, .size = run->arena.size};
    run->next_step = run->steps;
    *run->counts = (Counts){0};
}

void run_begin(JobRun *run, Job *job, bool seed_only) {
    run->job = job;
    bool trials = tries_conversions(&run->shared.settings);
    bool by_edits = searches_edits(&run->shared.settings);
    if (by_edits && (seed_only || !job->seeded))
        run->steps = seed_only ? SEEDING_RUN_BY_EDITS : WHOLE_RUN_BY_EDITS;
    else if (seed_only)
        run->steps = trials ? SEEDING_RUN_WITH_TRIALS : SEEDING_RUN;
    else
        run->steps = job->seeded ? SEEDED_RUN : trials ? WHOLE_RUN_WITH_TRIALS : WHOLE_RUN;
    run->first_read = 0;
    /* The next batch is likely to need what the last did, so pieces grow back slowly. */
    if (run->piece_reads == 0 || ++run->calm_jobs % JOBS_BEFORE_GROWTH == 0)
        run->piece_reads = by_edits ? MAX_EDIT_SEARCH_READS : MAX_PIECE_READS;
    run->failed = false;
    start_piece(run);
}

/* Returns false when the piece can't be halved. Either way it starts again. */
static bool split_piece(JobRun *run) {
    /* Mates are trimmed together, also when they are aligned as single reads. */
    uint32_t mates = run->job->has_mates ? 2 : 1, fragments = run->work.context.reads.count / mates;
    run->piece_reads = (fragments + 1) / 2 * mates;
    run->profile.splits++;
    run->calm_jobs = 0;
    start_piece(run);
    return fragments > 1;
}

RunStatus run_advance(JobRun *run, Error *error) {
    if (!*run->next_step) {
        run->first_read += run->work.context.reads.count;
        run->profile.reads += run->work.context.reads.count;
        start_piece(run);
    }
    if (run->work.context.reads.count == 0)
        return RUN_DONE;
    run->error = error;
    if (run->counts->overflowed || !(*run->next_step++)(run))
        return run->failed ? RUN_FAILED : split_piece(run) ? RUN_QUEUED : RUN_TOO_BIG;
    run->device->copy(run->device, run->counts, run->work.counts, sizeof *run->counts);
    return RUN_QUEUED;
}

void run_log_profile(const JobRun *run) {
    const Profile *profile = &run->profile;
    double reads = profile->reads ? (double)profile->reads : 1;
    log_profile("a read: %.3f seeded again, %.1f hits, %.1f candidates, %.2f alignments, %.3f rescue windows, %.3f "
                "bands, %.3f DPs, "
                "%.3f traced; batches split %" PRIu64 " times",
                (double)profile->reseeded / reads, (double)profile->hits / reads, (double)profile->candidates / reads,
                (double)profile->alignments / reads, (double)profile->windows / reads, (double)profile->bands / reads,
                (double)profile->tasks / reads, (double)profile->traced / reads, profile->splits);
    if (profile->branches)
        log_profile("a read: %.1f branches of the search by edits", (double)profile->branches / reads);
    log_profile("DP cells: %.3f G for scores, %.3f G for matrices", (double)profile->cells[0] / 1e9,
                (double)profile->cells[1] / 1e9);
    device_log_times(run->device);
}
