/* A card: the index in its memory, and lanes that each carry one job on a stream of their own. */
#include <stdio.h>
#include <stdlib.h>

#include "device/card.h"
#include "index/qgroups/qgroup_builder.h"
#include "job_run.h"
#include "support/log.h"

#define MEBIBYTE ((size_t)1 << 20)
#define GIGABYTE 1e9

/* Many stages end in a few slow threads, so it takes several batches to keep a card busy. */
enum { MAX_LANES = 12, MIN_LANES = 2 };
#define MAX_LANE_BYTES (2048 * MEBIBYTE)
#define GOOD_LANE_BYTES (384 * MEBIBYTE) /* fewer lanes are better than smaller ones than this */
#define MIN_LANE_BYTES (64 * MEBIBYTE)   /* holds the longest pair's DP matrices */
#define RESERVED_BYTES (256 * MEBIBYTE)  /* for the driver: kernels' code and their stacks */

/* What a base of a human read needs at the fullest moment, with room to spare, and the batch that fills a card. */
enum { BYTES_PER_BASE = 100, MAX_BATCH_BASES = 10 << 20 };

typedef struct {
    JobRun run;
    bool busy;
} Lane;

struct Gpu {
    int card, lane_count, next_lane;
    size_t lane_bytes;
    bool seeds;
    GpuIndex index;
    Work shared;
    Pages counts; /* one a lane, pinned */
    Lane lanes[MAX_LANES];
};

void gpu_configure_driver(void) {
    char queues[8]; /* by default CUDA has eight, and streams that share one wait for each other */
    (void)snprintf(queues, sizeof queues, "%d", MAX_LANES);
    (void)setenv("CUDA_DEVICE_MAX_CONNECTIONS", queues, false);
}

/* Shares out the card's memory. Returns q, or -1 on failure. */
static int plan_memory(Gpu *gpu, const Index *index, const EngineOptions *options, const GpuOptions *gpu_options,
                       const CardInfo *card, Error *error) {
    size_t budget = card->free_bytes > RESERVED_BYTES ? card->free_bytes - RESERVED_BYTES : 0;
    if (gpu_options->memory_cap && gpu_options->memory_cap < budget)
        budget = gpu_options->memory_cap;
    size_t least_work = options->work_bytes ? options->work_bytes : MIN_LANE_BYTES;
    gpu->seeds = gpu_options->seeding == SEEDING_GPU ||
                 (gpu_options->seeding == SEEDING_AUTO && gpu_index_bytes(index, true) + least_work <= budget);
    size_t index_bytes = gpu_index_bytes(index, gpu->seeds);
    if (index_bytes + least_work > budget) {
        error_set(error, "out of GPU memory: %.2f GB are needed on GPU %d and %.2f GB are free or allowed; %s",
                  (double)(index_bytes + least_work) / GIGABYTE, gpu->card, (double)budget / GIGABYTE,
                  gpu->seeds ? "try --seeding cpu, or --device cpu" : "free some, or use --device cpu");
        return -1;
    }
    budget -= index_bytes;
    int q = gpu->seeds && !options->no_qgroups ? qgroups_longest(index_fm(index)->rows) : 0;
    while (q > 0 && qgroups_bytes(q) > (budget - least_work) / 3)
        q = q > QGROUP_SHIFT / 2 ? q - 1 : 0;
    budget -= q ? qgroups_bytes(q) : 0;

    if (*gpu_options->spare_bytes > budget / 4)
        *gpu_options->spare_bytes = 0;
    budget -= *gpu_options->spare_bytes;
    size_t lanes = budget / (options->work_bytes ? options->work_bytes : GOOD_LANE_BYTES);
    if (lanes < MIN_LANES)
        lanes = budget >= MIN_LANES * least_work ? MIN_LANES : 1;
    gpu->lane_count = options->profile ? 1 : lanes < MAX_LANES ? (int)lanes : MAX_LANES;
    budget /= (size_t)gpu->lane_count;
    gpu->lane_bytes = options->work_bytes ? options->work_bytes : budget < MAX_LANE_BYTES ? budget : MAX_LANE_BYTES;
    return q;
}

static bool open_lanes(Gpu *gpu, const EngineOptions *options, int q, Error *error) {
    if (!pages_reserve(&gpu->counts, MAX_LANES * sizeof(Counts), error))
        return false;
    pin_memory(gpu->counts.data, gpu->counts.bytes);
    for (int i = 0; i < gpu->lane_count; i++) {
        JobRun *run = &gpu->lanes[i].run;
        run->device = gpu_device_new(gpu->card, options->profile, error);
        if (!run->device || (i == 0 && !qgroups_build(run->device, &gpu->shared, q, error)))
            return false;
        run->arena =
            (Arena){.memory = run->device->allocate(run->device, gpu->lane_bytes, error), .size = gpu->lane_bytes};
        if (!run->arena.memory)
            return false;
        run->counts = (Counts *)gpu->counts.data + i;
        run->shared = gpu->shared;
        run->options = *options;
    }
    return true;
}

Gpu *gpu_open(const Index *index, const Settings *settings, const EngineOptions *options, const GpuOptions *gpu_options,
              Error *error) {
    CardInfo card;
    Gpu *gpu = card_open(gpu_options->card, &card, error) ? allocate_zeroed(1, sizeof *gpu, error) : NULL;
    if (!gpu)
        return NULL;
    gpu->card = gpu_options->card;
    double started = clock_seconds();
    int q = plan_memory(gpu, index, options, gpu_options, &card, error);
    bool uploaded = q >= 0 && gpu_index_upload(&gpu->index, index, gpu->card, gpu->seeds, gpu_options->threads, error);
    double upload_seconds = clock_seconds() - started;
    gpu->shared = (Work){.settings = *settings, .reference = gpu->index.reference, .fm = gpu->index.fm};
    if (!uploaded || !open_lanes(gpu, options, q, error)) {
        gpu_close(gpu);
        return NULL;
    }
    log_profile("GPU %d: index uploaded in %.2f s; q-groups of %d bases and %d lanes of %.2f GB made in %.2f s",
                gpu->card, upload_seconds, q, gpu->lane_count, (double)gpu->lane_bytes / GIGABYTE,
                clock_seconds() - started - upload_seconds);
    return gpu;
}

size_t gpu_least_bytes(const Index *index, bool seeds) {
    return RESERVED_BYTES + gpu_index_bytes(index, seeds) + MIN_LANE_BYTES;
}

bool gpu_seeds(const Gpu *gpu) {
    return gpu->seeds;
}

int gpu_lanes(const Gpu *gpu) {
    return gpu->lane_count;
}

size_t gpu_batch_bases(const Gpu *gpu) {
    size_t bases = gpu->lane_bytes / BYTES_PER_BASE;
    return bases < MAX_BATCH_BASES ? bases : MAX_BATCH_BASES;
}

/* Queues the lane's next step. Clears `busy` when its job is done. */
static bool advance_lane(const Gpu *gpu, Lane *lane, Error *error) {
    RunStatus status = run_advance(&lane->run, error);
    lane->busy = status != RUN_DONE;
    if (status == RUN_TOO_BIG)
        return FAIL(error,
                    "out of GPU memory: one read or pair needs more than the %.3f GB that a batch has on GPU %d; "
                    "allow more, or use --device cpu",
                    (double)gpu->lane_bytes / GIGABYTE, gpu->card);
    return status != RUN_FAILED;
}

bool gpu_submit(Gpu *gpu, Job *job, Error *error) {
    for (int i = 0; i < gpu->lane_count; i++) {
        if (!gpu->lanes[i].busy) {
            run_begin(&gpu->lanes[i].run, job, false);
            gpu->lanes[i].busy = true;
            return true;
        }
    }
    return FAIL(error, "GPU %d was given more batches than it has lanes", gpu->card);
}

bool gpu_poll(Gpu *gpu, Job **finished, Error *error) {
    *finished = NULL;
    for (int i = 0; i < gpu->lane_count && !*finished; i++) {
        Lane *lane = &gpu->lanes[gpu->next_lane];
        gpu->next_lane = (gpu->next_lane + 1) % gpu->lane_count;
        bool idle = false;
        if (lane->busy && !lane->run.device->poll(lane->run.device, &idle, error))
            return false;
        if (idle && !advance_lane(gpu, lane, error))
            return false;
        if (idle && !lane->busy)
            *finished = lane->run.job;
    }
    return true;
}

void gpu_report(const Gpu *gpu) {
    const JobRun *run = &gpu->lanes[0].run;
    if (run->options.profile) {
        profile_log(&run->profile);
        gpu_device_log_profile(run->device);
    }
}

void gpu_close(Gpu *gpu) {
    if (!gpu)
        return;
    for (int i = gpu->lane_count - 1; i >= 0; i--) {
        JobRun *run = &gpu->lanes[i].run;
        if (!run->device)
            continue;
        run->device->release(run->device, run->arena.memory);
        if (i == 0)
            qgroups_free(run->device, &gpu->shared.qgroups);
        gpu_device_free(run->device);
    }
    unpin_memory(gpu->counts.data);
    pages_free(&gpu->counts);
    gpu_index_free(&gpu->index);
    free(gpu);
}
