/* The CPU back end: each worker runs whole jobs on a device of its own. */
#include <stdlib.h>

#include "index/qgroups/qgroup_builder.h"
#include "index/suffix_array.h"
#include "job_run.h"

#ifndef WORKER_MEBIBYTES
#define WORKER_MEBIBYTES 128 /* several times a usual batch's need; what isn't touched costs nothing */
#endif
#define WORKER_BYTES ((size_t)WORKER_MEBIBYTES << 20)

/* Each base more of q saves a cache miss a seed, and takes four times as long to build. */
enum { ONE_THREAD_Q = 12, THREADS_PER_BASE = 4, MAX_CPU_Q = 14 };

/* With more than this, the last base of q would cost a small run more than it saves. */
enum { QGRAMS_A_READ = 48 };

struct Cpu {
    EngineOptions options;
    Context shared;
    Device *builder; /* of the q-groups */
    SuffixArray suffix_array;
};

struct CpuWorker {
    Counts counts;
    JobRun run;
    SuffixArray *suffix_array;
};

Cpu *cpu_open(const Index *index, const Settings *settings, const EngineOptions *options, int threads, Error *error) {
    Cpu *cpu = allocate_zeroed(1, sizeof *cpu, error);
    if (!cpu)
        return NULL;
    *cpu = (Cpu){.options = *options,
                 .shared = {.settings = *settings,
                            .reference = index_searched_reference(index),
                            .fm = *index_fm(index),
                            .haplotypes = *index_haplotypes(index)},
                 .builder = cpu_device_new(options->vectors, threads, false, error)};
    suffix_array_init(&cpu->suffix_array, &cpu->shared.fm, options->expected_reads);
    int q = ONE_THREAD_Q;
    for (int left = threads; left >= THREADS_PER_BASE && q < MAX_CPU_Q; left /= THREADS_PER_BASE)
        q++;
    q = options->no_qgroups ? 0 : min_int(q, qgroups_longest(cpu->shared.fm.rows));
    q = min_int(q, qgroups_worthwhile(QGRAMS_A_READ * look_up_weight(settings) * options->expected_reads));
    if (!cpu->builder || !qgroups_build(cpu->builder, &cpu->shared.fm, q, &cpu->shared.qgroups, error)) {
        cpu_close(cpu);
        return NULL;
    }
    return cpu;
}

const char *cpu_vector_name(const Cpu *cpu) {
    return vector_set_name(cpu->builder->vectors);
}

void cpu_close(Cpu *cpu) {
    if (cpu && cpu->builder) {
        qgroups_free(cpu->builder, &cpu->shared.qgroups);
        device_free(cpu->builder);
        suffix_array_free(&cpu->suffix_array);
    }
    free(cpu);
}

static bool replace_arena(JobRun *run, size_t bytes, Error *error) {
    run->device->release(run->device, run->arena.memory);
    run->arena = (Arena){.memory = run->device->allocate(run->device, bytes, error), .size = bytes};
    return run->arena.memory;
}

CpuWorker *cpu_worker_new(Cpu *cpu, Error *error) {
    CpuWorker *worker = allocate_zeroed(1, sizeof *worker, error);
    if (!worker)
        return NULL;
    Device *device = cpu_device_new(cpu->options.vectors, 1, cpu->options.profile, error);
    worker->suffix_array = &cpu->suffix_array;
    worker->run = (JobRun){.device = device,
                           .code = CODE_FOR(cpu->builder, align_code),
                           .counts = &worker->counts,
                           .shared = cpu->shared,
                           .options = cpu->options};
    if (!device ||
        !replace_arena(&worker->run, cpu->options.work_bytes ? cpu->options.work_bytes : WORKER_BYTES, error)) {
        cpu_worker_free(worker);
        return NULL;
    }
    return worker;
}

static bool run_to_end(JobRun *run, Job *job, bool seed_only, Error *error) {
    run_begin(run, job, seed_only);
    for (;;) {
        RunStatus status = run_advance(run, error);
        if (status == RUN_DONE)
            return true;
        if (status == RUN_FAILED || (status == RUN_TOO_BIG && !replace_arena(run, 2 * run->arena.size, error)))
            return false;
    }
}

static bool run_job(CpuWorker *worker, Job *job, bool seed_only, Error *error) {
    JobRun *run = &worker->run;
    uint64_t hits = run->profile.hits;
    if (!run_to_end(run, job, seed_only, error))
        return false;
    if (!run->shared.fm.positions)
        run->shared.fm.positions = suffix_array_after(worker->suffix_array, job->read_count, run->profile.hits - hits);
    return true;
}

bool cpu_align(CpuWorker *worker, Job *job, Error *error) {
    return run_job(worker, job, false, error);
}

bool cpu_seed(CpuWorker *worker, Job *job, Error *error) {
    return run_job(worker, job, true, error);
}

void cpu_worker_free(CpuWorker *worker) {
    if (!worker)
        return;
    JobRun *run = &worker->run;
    if (run->options.profile && run->profile.reads > 0)
        run_log_profile(run);
    if (run->device)
        run->device->release(run->device, run->arena.memory);
    device_free(run->device);
    free(worker);
}
