/* The steps from a job's reads to their candidates. */
#include <string.h>

#include "align/reads/pack_read.h"
#include "align/seeds/hits.h"
#include "steps.h"

/* A few chance hits a seed. A base tells two bits, or one and a half when C and T are one letter. */
static int reseed_length(const Context *context) {
    if (context->settings.long_reseeds)
        return max_int(MIN_RESEED_LENGTH, context->settings.seed_length - RESEED_SPACING + 1);
    int half_bits = half_bits_a_base(&context->settings);
    return max_int(MIN_RESEED_LENGTH, 2 * highest_bit(context->fm.rows) / half_bits);
}

static uint32_t round_seeds(const SeedRound *round) {
    return round->count * (uint32_t)round->seeds_a_read;
}

static bool search_round(JobRun *run, SeedRound round) {
    SeedList *seeds = &run->work.seeds;
    round.seeds_a_read = most_seeds_a_read(&round, run->job->max_length);
    seeds->round = round;
    run->arena.brief = 0;
    TAKE_BRIEF(&run->arena, seeds->items, round_seeds(&round));
    TAKE_BRIEF(&run->arena, seeds->hit_offsets, round_seeds(&round) + 1);
    TAKE_BRIEF(&run->arena, seeds->disjoint, round.count);
    if (run->arena.exhausted)
        return false;
    run_stage(run, STAGE_search_seed, round_seeds(&round));
    run_stage(run, STAGE_budget_seeds, round.count);
    return run_scan(run, seeds->hit_offsets, round_seeds(&round));
}

bool search_seeds(JobRun *run) {
    const Context *context = &run->work.context;
    return search_round(run, (SeedRound){.count = context->reads.count,
                                         .seed_length = context->settings.seed_length,
                                         .max_hits = SEED_HITS,
                                         .sample = SEED_SAMPLE});
}

bool search_seeds_again(JobRun *run) {
    const Context *context = &run->work.context;
    int share = context->paired && context->settings.rescue ? PAIRED_HITS_DIVISOR : 1;
    SeedRound round = {
        .reads = run->work.reseeded.items,
        .count = run->counts->reseeded,
        .seed_length = min_int(context->settings.seed_length, reseed_length(context)),
        .max_hits = max_int(RESEED_HITS / share, lists_every_hit(&context->settings) ? context->settings.max_hits : 0),
        .sample = RESEED_SAMPLE / share};
    run->profile.reseeded += round.count;
    /* Hits are counted in 32 bits, so a batch that could have more is split. */
    return (uint64_t)round.count * (uint64_t)most_hits_a_read(&round) <= INT32_MAX && search_round(run, round);
}

bool locate_seeds(JobRun *run) {
    const SeedRound *round = &run->work.seeds.round;
    HitList *hits = &run->work.hits;
    hits->count = run->counts->scanned;
    run->profile.hits += hits->count;
    TAKE_BRIEF(&run->arena, hits->keys, hits->count);
    TAKE_BRIEF(&run->arena, hits->candidate_offsets, hits->count + 1);
    if (run->arena.exhausted)
        return false;
    run_stage(run, STAGE_list_hits, round_seeds(round));
    run_stage(run, STAGE_locate_hit, hits->count);
    hits->sorted = run_sort(run, hits->keys, hits->count, KEY_DIAGONAL_SHIFT, KEY_READ_SHIFT,
                            KEY_READ_SHIFT + highest_bit(round->count | 1) + 1);
    if (!hits->sorted)
        return false;
    run_stage(run, STAGE_flag_diagonal, hits->count);
    return run_scan(run, hits->candidate_offsets, hits->count);
}

static bool score_diagonals(JobRun *run) {
    Work *work = &run->work;
    CandidateList *candidates = &work->candidates;
    uint32_t count = run->counts->scanned;
    run->profile.candidates += count;
    /* The second round's candidates follow the first's, which are the last lasting list: it is taken again, longer. */
    if (candidates->items)
        run->arena.lasting = (size_t)((char *)candidates->items - run->arena.memory);
    candidates->first_new = candidates->count;
    candidates->count += count;
    TAKE_LASTING(&run->arena, candidates->items, candidates->count);
    TAKE_BRIEF(&run->arena, work->hits.first_hits, count);
    if (run->arena.exhausted)
        return false;
    run_stage(run, STAGE_list_diagonal, work->hits.count);
    run_stage(run, STAGE_bind_candidates, work->seeds.round.count);
    run_stage(run, STAGE_score_candidate, count);
    run_stage(run, STAGE_extend_candidate, count);
    return true;
}

/* A trial leaves nothing but each read's best score. */
static bool end_trial(JobRun *run, Stage stage, uint32_t count) {
    if (!score_diagonals(run))
        return false;
    run_stage(run, stage, count);
    run->work.candidates.count = 0;
    return true;
}

bool end_first_trial(JobRun *run) {
    return end_trial(run, STAGE_swap_conversion, run->work.context.reads.count);
}

bool end_second_trial(JobRun *run) {
    return end_trial(run, STAGE_choose_conversion, run_fragments(run));
}

bool score_candidates(JobRun *run) {
    const Work *work = &run->work;
    if (!score_diagonals(run))
        return false;
    if (pairs_mates(&work->context) && work->candidates.count > work->candidates.first_new)
        run_stage(run, STAGE_join_candidate, work->candidates.count);
    if (!work->seeds.round.reads && work->context.settings.reseed && !searches_edits(&work->context.settings))
        run_stage(run, STAGE_triage_read, work->context.reads.count);
    return true;
}

/* Returns where they start among the job's. */
static uint32_t export_range(Job *job, const CandidateList *candidates, uint32_t first, uint32_t count) {
    memcpy((Candidate *)job->candidates.data + job->candidate_count, candidates->items + first,
           count * sizeof(Candidate));
    job->candidate_count += count;
    return job->candidate_count - count;
}

/* On the CPU only: it reads the lists in place. */
bool export_candidates(JobRun *run) {
    Job *job = run->job;
    const Work *work = &run->work;
    const ReadList *reads = &work->context.reads;
    run->failed = !job_reserve(job, &job->seeded_reads, job->read_count * sizeof(SeededRead), run->error) ||
                  !job_reserve(job, &job->candidates,
                               (job->candidate_count + (size_t)work->candidates.count) * sizeof(Candidate), run->error);
    if (run->failed)
        return false;
    for (uint32_t read = 0; read < reads->count; read++) {
        ReadCandidates own = work->candidates.reads[read];
        bool has_both = own.first_listed != own.first;
        own.first = export_range(job, &work->candidates, own.first, own.count);
        own.first_listed = has_both ? export_range(job, &work->candidates, own.first_listed, own.listed) : own.first;
        ((SeededRead *)job->seeded_reads.data)[run->first_read + read] =
            (SeededRead){work->scores[read], own, cut_of(&work->context, read), reads->conversions[read]};
    }
    job->seeded = run->first_read + reads->count == job->read_count;
    return true;
}

bool import_candidates(JobRun *run) {
    Work *work = &run->work;
    uint32_t count = work->context.reads.count;
    const SeededRead *given = (const SeededRead *)run->job->seeded_reads.data + run->first_read;
    uint32_t first = given[0].candidates.first;
    SeededRead *reads;
    work->seeded = (SeededList){TAKE_BRIEF(&run->arena, reads, count), first};
    work->candidates.count = given[count - 1].candidates.first_listed + given[count - 1].candidates.listed - first;
    if (!TAKE_LASTING(&run->arena, work->candidates.items, work->candidates.count))
        return false;
    run->device->copy(run->device, reads, given, count * sizeof *reads);
    run->device->copy(run->device, work->candidates.items, (const Candidate *)run->job->candidates.data + first,
                      work->candidates.count * sizeof(Candidate));
    run_stage(run, STAGE_take_seeded_read, count);
    return true;
}
