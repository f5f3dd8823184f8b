/* The steps from a job's reads to their candidates. */
#include <string.h>

#include "align/seeds/mismatch_search.h"
#include "job_run.h"

/* A few chance hits a seed. A base tells two bits, or one and a half when C and T are one letter. */
static int reseed_length(const Work *work) {
    int half_bits = work->settings.bisulfite == BISULFITE_NONE ? 4 : 3;
    return max_int(MIN_RESEED_LENGTH, 2 * highest_bit(work->fm.rows) / half_bits);
}

bool load_reads(JobRun *run) {
    Work *work = &run->work;
    Device *device = run->device;
    const ReadEntry *entries = (const ReadEntry *)run->job->reads.data + run->first_read;
    size_t count = work->read_count, bytes = entries[count].offset - entries[0].offset;
    work->strand_words = (run->job->max_length + 63) / 64;
    size_t words = count * 2 * (size_t)work->strand_words;
    ReadEntry *reads;
    uint8_t *bases;
    work->reads = TAKE_LASTING(&run->arena, reads, count);
    work->bases = TAKE_LASTING(&run->arena, bases, bytes);
    work->first_base = entries[0].offset;
    TAKE_LASTING(&run->arena, work->packed, words + 1);
    TAKE_LASTING(&run->arena, work->states, count);
    TAKE_LASTING(&run->arena, work->hard_reads, count);
    TAKE_LASTING(&run->arena, work->counts, 1);
    if (run->arena.exhausted)
        return false;
    device->copy(device, reads, entries, count * sizeof *reads);
    device->copy(device, bases, (const uint8_t *)run->job->bases.data + work->first_base, bytes);
    device->zero(device, work->packed + words, sizeof *work->packed);
    device->zero(device, work->states, count * sizeof *work->states);
    device->zero(device, work->counts, sizeof *work->counts);
    run_stage(run, STAGE_pack_read, work->read_count);
    return true;
}

static bool is_exhaustive(const JobRun *run) {
    return run->work.settings.max_mismatches >= 0;
}

static uint32_t slot_count(const SeedRound *round) {
    return round->count * (uint32_t)round->slots;
}

static bool search_round(JobRun *run, SeedRound plan) {
    SeedRound *round = &run->work.round;
    *round = plan;
    round->slots = is_exhaustive(run) ? MISMATCH_SEARCH_SLOTS : seed_slots(round, run->job->max_length);
    round->first_candidate = run->candidate_count;
    run->arena.brief = 0;
    TAKE_BRIEF(&run->arena, round->seeds, slot_count(round));
    TAKE_BRIEF(&run->arena, round->hit_offsets, slot_count(round) + 1);
    if (run->arena.exhausted)
        return false;
    if (is_exhaustive(run)) {
        run_stage(run, STAGE_count_mismatch_hits, slot_count(round));
    } else {
        run_stage(run, STAGE_search_seed, slot_count(round));
        run_stage(run, STAGE_budget_seeds, round->count);
    }
    return run_scan(run, round->hit_offsets, slot_count(round));
}

bool search_seeds(JobRun *run) {
    return search_round(run, (SeedRound){.count = run->work.read_count,
                                         .seed_length = run->work.settings.seed_length,
                                         .max_hits = SEED_HITS,
                                         .sample = SEED_SAMPLE});
}

bool search_seeds_again(JobRun *run) {
    const Work *work = &run->work;
    int share = work->paired && work->settings.rescue ? 2 : 1;
    run->profile.hard_reads += run->counts->hard_reads;
    return search_round(run, (SeedRound){.reads = work->hard_reads,
                                         .count = run->counts->hard_reads,
                                         .seed_length = min_int(work->settings.seed_length, reseed_length(work)),
                                         .max_hits = RESEED_HITS / share,
                                         .sample = RESEED_SAMPLE / share});
}

bool locate_seeds(JobRun *run) {
    SeedRound *round = &run->work.round;
    uint32_t count = round->hit_count = run->counts->scanned;
    run->profile.hits += count;
    TAKE_BRIEF(&run->arena, round->hits, count);
    TAKE_BRIEF(&run->arena, round->candidate_offsets, count + 1);
    if (run->arena.exhausted)
        return false;
    run_stage(run, is_exhaustive(run) ? STAGE_list_mismatch_hits : STAGE_list_hits, slot_count(round));
    run_stage(run, STAGE_locate_hit, count);
    round->hits =
        run_sort(run, round->hits, count, KEY_DIAGONAL_SHIFT, KEY_READ_SHIFT + highest_bit(round->count | 1) + 1);
    if (!round->hits)
        return false;
    run_stage(run, STAGE_flag_diagonal, count);
    return run_scan(run, round->candidate_offsets, count);
}

static bool score_diagonals(JobRun *run) {
    Work *work = &run->work;
    uint32_t count = run->counts->scanned;
    run->profile.candidates += count;
    /* The second round's candidates follow the first's, which are the last lasting list: it is taken again, longer. */
    if (work->candidates)
        run->arena.lasting = (size_t)((char *)work->candidates - run->arena.memory);
    run->candidate_count += count;
    TAKE_LASTING(&run->arena, work->candidates, run->candidate_count);
    TAKE_BRIEF(&run->arena, work->round.first_hits, count);
    if (run->arena.exhausted)
        return false;
    run_stage(run, STAGE_list_diagonal, work->round.hit_count);
    run_stage(run, STAGE_bind_candidates, work->round.count);
    run_stage(run, STAGE_score_candidate, count);
    return true;
}

/* A trial leaves nothing but each read's best score. */
static bool end_trial(JobRun *run, Stage stage, uint32_t count) {
    if (!score_diagonals(run))
        return false;
    run_stage(run, stage, count);
    run->candidate_count = 0;
    return true;
}

bool end_first_trial(JobRun *run) {
    return end_trial(run, STAGE_swap_conversion, run->work.read_count);
}

bool end_second_trial(JobRun *run) {
    return end_trial(run, STAGE_choose_conversion, run->work.read_count / (run->work.paired ? 2 : 1));
}

bool score_candidates(JobRun *run) {
    const Work *work = &run->work;
    if (!score_diagonals(run))
        return false;
    if (work->paired && work->settings.pair_mates && run->candidate_count > work->round.first_candidate)
        run_stage(run, STAGE_join_candidate, run->candidate_count);
    if (!work->round.reads && work->settings.reseed && !is_exhaustive(run))
        run_stage(run, STAGE_triage_read, work->read_count);
    return true;
}

/* On the CPU only: it reads the lists in place. */
bool export_candidates(JobRun *run) {
    Job *job = run->job;
    const Work *work = &run->work;

    run->failed = !job_reserve(job, &job->states, job->read_count * sizeof(ReadState), run->error) ||
                  !job_reserve(job, &job->candidates,
                               (job->candidate_count + (size_t)run->candidate_count) * sizeof(Candidate), run->error);
    if (run->failed)
        return false;
    for (uint32_t read = 0; read < work->read_count; read++) {
        ReadState state = work->states[read];
        memcpy((Candidate *)job->candidates.data + job->candidate_count, work->candidates + state.first_candidate,
               state.candidate_count * sizeof(Candidate));
        state.first_candidate = job->candidate_count;
        job->candidate_count += state.candidate_count;
        ((ReadState *)job->states.data)[run->first_read + read] = state;
    }
    job->seeded = run->first_read + work->read_count == job->read_count;
    return true;
}

bool import_candidates(JobRun *run) {
    Work *work = &run->work;
    const ReadState *states = (const ReadState *)run->job->states.data + run->first_read;
    const ReadState *last = &states[work->read_count - 1];
    uint32_t first = work->round.first_candidate = states[0].first_candidate;
    run->candidate_count = last->first_candidate + last->candidate_count - first;
    if (!TAKE_LASTING(&run->arena, work->candidates, run->candidate_count))
        return false;
    run->device->copy(run->device, work->states, states, work->read_count * sizeof *states);
    run->device->copy(run->device, work->candidates, (const Candidate *)run->job->candidates.data + first,
                      run->candidate_count * sizeof(Candidate));
    run_stage(run, STAGE_rebase_candidates, work->read_count);
    return true;
}
