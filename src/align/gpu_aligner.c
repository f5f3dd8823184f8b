/* A card: the index in its memory, and streams that each carry one job. */
#include <stdio.h>
#include <stdlib.h>

#include "device/card.h"
#include "index/qgroups/qgroup_builder.h"
#include "job_run.h"
#include "support/log.h"

#define MEBIBYTE ((size_t)1 << 20)
#define GIGABYTE 1e9

/* Many stages end in a few slow threads, so it takes several batches to keep a card busy. */
enum { MAX_STREAMS = 12, MIN_STREAMS = 2 };
#define MAX_STREAM_BYTES (2048 * MEBIBYTE)
#define GOOD_STREAM_BYTES (256 * MEBIBYTE) /* fewer streams are better than smaller ones than this */
#define MIN_STREAM_BYTES (64 * MEBIBYTE)   /* holds the longest pair's DP matrices */
#define RESERVED_BYTES (256 * MEBIBYTE)    /* for the driver: kernels' code and their stacks */
#define JUNCTION_BYTES (256 * MEBIBYTE) /* for the tables of junctions that are in use at once, at 20 to 50 MB each */

/* What a base of a human read needs at the fullest moment, with room to spare, and the batch that fills a card. A small
 * card's rate follows the bases in flight, so a hard library, which needs more, is left to have its batches split. */
enum { BYTES_PER_BASE = 40, MAX_BATCH_BASES = 10 << 20 };

/* A few million reads get the longest q-groups, and a small sample doesn't wait for them. */
enum { QGRAMS_A_READ = 256 };

typedef struct {
    JobRun run;
    bool busy;
} GpuStream;

struct Gpu {
    int card, number, stream_count, next_stream;
    size_t stream_bytes;
    int sample_stride; /* 0 when it doesn't seed */
    GpuIndex index;
    Context shared;
    Pages counts; /* one a stream, pinned */
    GpuStream streams[MAX_STREAMS];
};

void gpu_configure_driver(void) {
    char queues[8]; /* by default CUDA has eight, and streams that share one wait for each other */
    (void)snprintf(queues, sizeof queues, "%d", MAX_STREAMS);
    (void)setenv("CUDA_DEVICE_MAX_CONNECTIONS", queues, false);
}

/* The densest suffix sample that takes no more than it leaves for the work. */
static int choose_sample_stride(const Index *index, size_t budget) {
    int stride = 1;
    while (stride < MAX_SAMPLE_STRIDE &&
           gpu_index_bytes(index, stride) + index_fm(index)->rows / SAMPLE_STEP * sizeof(uint32_t) / (size_t)stride >
               budget)
        stride *= 2;
    return stride;
}

/* Shares out the card's memory. Returns q, or -1 on failure. */
static int plan_memory(Gpu *gpu, const Index *index, const Settings *settings, const EngineOptions *options,
                       const GpuOptions *gpu_options, const CardInfo *card, Error *error) {
    size_t budget = card->free_bytes > RESERVED_BYTES ? card->free_bytes - RESERVED_BYTES : 0;
    if (gpu_options->memory_cap && gpu_options->memory_cap < budget)
        budget = gpu_options->memory_cap;
    if (splices(settings))
        budget -= budget / 8 < JUNCTION_BYTES ? budget / 8 : JUNCTION_BYTES;
    size_t least_work = options->work_bytes ? options->work_bytes : MIN_STREAM_BYTES;
    bool seeds =
        gpu_options->seeding == SEEDING_GPU ||
        (gpu_options->seeding == SEEDING_AUTO && gpu_index_bytes(index, MAX_SAMPLE_STRIDE) + least_work <= budget);
    gpu->sample_stride = seeds ? choose_sample_stride(index, budget > least_work ? budget - least_work : 0) : 0;
    size_t index_bytes = gpu_index_bytes(index, gpu->sample_stride);
    if (index_bytes + least_work > budget) {
        error_set(error, "out of GPU memory: %.2f GB are needed on GPU %d and %.2f GB are free or allowed; %s",
                  (double)(index_bytes + least_work) / GIGABYTE, gpu->card, (double)budget / GIGABYTE,
                  seeds ? "try --seeding cpu, or --device cpu" : "free some, or use --device cpu");
        return -1;
    }
    budget -= index_bytes;
    int q = seeds && !options->no_qgroups ? qgroups_longest(index_fm(index)->rows) : 0;
    q = min_int(q, qgroups_worthwhile(QGRAMS_A_READ * look_up_weight(settings) * options->expected_reads));
    while (q > 0 && qgroups_bytes(q) > (budget - least_work) / 3)
        q = q > QGROUP_SHIFT / 2 ? q - 1 : 0;
    budget -= q ? qgroups_bytes(q) : 0;

    if (*gpu_options->spare_bytes > (budget - least_work) / 4)
        *gpu_options->spare_bytes = (budget - least_work) / 4;
    budget -= *gpu_options->spare_bytes;
    while ((size_t)*gpu_options->extras * gpu_options->extra_bytes > budget / 4)
        --*gpu_options->extras;
    budget -= (size_t)*gpu_options->extras * gpu_options->extra_bytes;
    size_t streams = budget / (options->work_bytes ? options->work_bytes : GOOD_STREAM_BYTES);
    if (streams < MIN_STREAMS)
        streams = budget >= MIN_STREAMS * least_work ? MIN_STREAMS : 1;
    gpu->stream_count = options->profile ? 1 : streams < MAX_STREAMS ? (int)streams : MAX_STREAMS;
    budget /= (size_t)gpu->stream_count;
    gpu->stream_bytes = options->work_bytes         ? options->work_bytes
                        : budget < MAX_STREAM_BYTES ? budget
                                                    : MAX_STREAM_BYTES;
    return q;
}

static bool open_streams(Gpu *gpu, const EngineOptions *options, int q, Error *error) {
    if (!pages_reserve(&gpu->counts, MAX_STREAMS * sizeof(Counts), error))
        return false;
    pin_memory(gpu->counts.data, gpu->counts.bytes);
    for (int i = 0; i < gpu->stream_count; i++) {
        JobRun *run = &gpu->streams[i].run;
        run->device = gpu_device_new(gpu->card, options->profile, error);
        if (!run->device || (i == 0 && !qgroups_build(run->device, &gpu->shared.fm, q, &gpu->shared.qgroups, error)))
            return false;
        run->arena =
            (Arena){.memory = run->device->allocate(run->device, gpu->stream_bytes, error), .size = gpu->stream_bytes};
        if (!run->arena.memory)
            return false;
        run->counts = (Counts *)gpu->counts.data + i;
        run->code = GPU_CODE(align_code_gpu);
        run->shared = gpu->shared;
        run->junction_set = 1 + gpu->number;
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
    gpu->number = gpu_options->number;
    double started = clock_seconds();
    int q = plan_memory(gpu, index, settings, options, gpu_options, &card, error);
    bool uploaded =
        q >= 0 && gpu_index_upload(&gpu->index, index, gpu->card, gpu->sample_stride, gpu_options->threads, error);
    double upload_seconds = clock_seconds() - started;
    gpu->shared = (Context){.settings = *settings,
                            .reference = gpu->index.reference,
                            .fm = gpu->index.fm,
                            .haplotypes = gpu->index.haplotypes};
    if (!uploaded || !open_streams(gpu, options, q, error)) {
        gpu_close(gpu);
        return NULL;
    }
    log_profile("GPU %d: index uploaded in %.2f s, with a sample stride of %d; q-groups of %d bases and %d streams of "
                "%.2f GB made in %.2f s",
                gpu->card, upload_seconds, gpu->sample_stride, q, gpu->stream_count,
                (double)gpu->stream_bytes / GIGABYTE, clock_seconds() - started - upload_seconds);
    return gpu;
}

size_t gpu_least_bytes(const Index *index, bool seeds) {
    return RESERVED_BYTES + gpu_index_bytes(index, seeds ? MAX_SAMPLE_STRIDE : 0) + MIN_STREAM_BYTES;
}

Reference gpu_reference(const Gpu *gpu) {
    return gpu->index.reference;
}

bool gpu_seeds(const Gpu *gpu) {
    return gpu->sample_stride > 0;
}

int gpu_streams(const Gpu *gpu) {
    return gpu->stream_count;
}

size_t gpu_batch_bases(const Gpu *gpu) {
    size_t bases = gpu->stream_bytes / BYTES_PER_BASE;
    return bases < MAX_BATCH_BASES ? bases : MAX_BATCH_BASES;
}

/* Queues the stream's next step. Clears `busy` when its job is done. */
static bool advance_stream(const Gpu *gpu, GpuStream *stream, Error *error) {
    RunStatus status = run_advance(&stream->run, error);
    stream->busy = status != RUN_DONE;
    if (status == RUN_TOO_BIG)
        return FAIL(error,
                    "out of GPU memory: one read or pair needs more than the %.3f GB that a batch has on GPU %d; "
                    "allow more, or use --device cpu",
                    (double)gpu->stream_bytes / GIGABYTE, gpu->card);
    return status != RUN_FAILED;
}

bool gpu_submit(Gpu *gpu, Job *job, Error *error) {
    for (int i = 0; i < gpu->stream_count; i++) {
        if (!gpu->streams[i].busy) {
            run_begin(&gpu->streams[i].run, job, false);
            gpu->streams[i].busy = true;
            return true;
        }
    }
    return FAIL(error, "GPU %d was given more batches than it has streams", gpu->card);
}

bool gpu_poll(Gpu *gpu, Job **finished, Error *error) {
    *finished = NULL;
    for (int i = 0; i < gpu->stream_count && !*finished; i++) {
        GpuStream *stream = &gpu->streams[gpu->next_stream];
        gpu->next_stream = (gpu->next_stream + 1) % gpu->stream_count;
        bool idle = false;
        if (stream->busy && !stream->run.device->poll(stream->run.device, &idle, error))
            return false;
        if (idle && !advance_stream(gpu, stream, error))
            return false;
        if (idle && !stream->busy)
            *finished = stream->run.job;
    }
    return true;
}

void gpu_report(const Gpu *gpu) {
    const JobRun *run = &gpu->streams[0].run;
    if (run->options.profile)
        run_log_profile(run);
}

void gpu_close(Gpu *gpu) {
    if (!gpu)
        return;
    for (int i = gpu->stream_count - 1; i >= 0; i--) {
        JobRun *run = &gpu->streams[i].run;
        if (!run->device)
            continue;
        run->device->release(run->device, run->arena.memory);
        if (i == 0)
            qgroups_free(run->device, &gpu->shared.qgroups);
        device_free(run->device);
    }
    unpin_memory(gpu->counts.data);
    pages_free(&gpu->counts);
    gpu_index_free(&gpu->index);
    free(gpu);
}
