/* One stream of a card as a Device. */
#include "device/device.h"

#include <atomic>
#include <cstdlib>

#include "../align/launch.cuh"
#include "device/check.cuh"
#include "support/log.h"

#define STAGE_NAME(name) #name,
enum { TIMER_DP_SCORE = STAGES, TIMER_DP_MATRIX, TIMER_SCAN, TIMER_SORT, TIMER_COPY, TIMERS };
static const char *const TIMER_NAMES[TIMERS] = {FOR_EACH_STAGE(STAGE_NAME) "dp_fill, scores", "dp_fill, matrices",
                                                "scan", "sort", "copy"};

#define DP_BYTES ((size_t)1 << 30) /* matrices for enough tasks to fill a large card */

struct GpuDevice {
    Device device;
    int card;
    cudaStream_t stream;
    cudaError_t status;           /* the first failure */
    cudaEvent_t started, stopped; /* when profiling */
    double seconds[TIMERS], items[TIMERS];
};

static void note(GpuDevice *gpu, cudaError_t status) {
    if (gpu->status == cudaSuccess)
        gpu->status = status;
}

static GpuDevice *select_card(Device *device) {
    GpuDevice *gpu = (GpuDevice *)device;
    note(gpu, cudaSetDevice(gpu->card));
    return gpu;
}

/* Calls `launch(stream)`, which returns a status, unless something has already failed. */
template <typename Launch> static void queue(Device *device, int timer, size_t items, Launch launch) {
    GpuDevice *gpu = select_card(device);
    if (gpu->status != cudaSuccess)
        return;
    if (gpu->started)
        note(gpu, cudaEventRecord(gpu->started, gpu->stream));
    note(gpu, launch(gpu->stream));
    if (!gpu->started)
        return;
    float milliseconds = 0;
    note(gpu, cudaEventRecord(gpu->stopped, gpu->stream));
    note(gpu, cudaEventSynchronize(gpu->stopped));
    note(gpu, cudaEventElapsedTime(&milliseconds, gpu->started, gpu->stopped));
    gpu->seconds[timer] += milliseconds / 1e3;
    gpu->items[timer] += (double)items;
}

static void run(Device *device, Stage stage, const Work *work, uint32_t count) {
    queue(device, stage, count, [=](cudaStream_t stream) {
        launch_stage(stage, work, count, stream);
        return cudaGetLastError();
    });
}

static void fill_grid(Device *device, const Work *work) {
    queue(device, work->grid.matrix ? TIMER_DP_MATRIX : TIMER_DP_SCORE, work->grid.count, [=](cudaStream_t stream) {
        launch_dp_fill(work, stream);
        return cudaGetLastError();
    });
}

static void scan(Device *device, uint32_t *values, uint32_t count, void *scratch) {
    queue(device, TIMER_SCAN, count, [=](cudaStream_t stream) { return launch_scan(values, count, scratch, stream); });
}

static void sort(Device *device, const uint64_t *keys, uint64_t *sorted, uint32_t count, int first_bit, int end_bit,
                 void *scratch) {
    queue(device, TIMER_SORT, count,
          [=](cudaStream_t stream) { return launch_sort(keys, sorted, count, first_bit, end_bit, scratch, stream); });
}

static void copy(Device *device, void *to, const void *from, size_t bytes) {
    queue(device, TIMER_COPY, bytes,
          [=](cudaStream_t stream) { return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream); });
}

static void zero(Device *device, void *memory, size_t bytes) {
    queue(device, TIMER_COPY, 0, [=](cudaStream_t stream) { return cudaMemsetAsync(memory, 0, bytes, stream); });
}

static bool poll_stream(Device *device, bool *idle, Error *error) {
    GpuDevice *gpu = select_card(device);
    cudaError_t status = cudaStreamQuery(gpu->stream);
    *idle = status != cudaErrorNotReady;
    if (*idle)
        note(gpu, status);
    return cuda_ok(gpu->status, "aligning", error);
}

static bool wait_for_stream(Device *device, Error *error) {
    GpuDevice *gpu = select_card(device);
    note(gpu, cudaStreamSynchronize(gpu->stream));
    return cuda_ok(gpu->status, "preparing the index", error);
}

static void *allocate(Device *device, size_t bytes, Error *error) {
    GpuDevice *gpu = select_card(device);
    void *memory = nullptr;
    size_t free_bytes = 0, total_bytes = 0;
    cudaError_t status = cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation && cudaMemGetInfo(&free_bytes, &total_bytes) == cudaSuccess) {
        error_set(error, "out of GPU memory: %.2f GB more are needed on GPU %d and %.2f GB are free; set --gpu-memory",
                  (double)bytes / 1e9, gpu->card, (double)free_bytes / 1e9);
        return nullptr;
    }
    return cuda_ok(status, "allocating memory", error) ? memory : nullptr;
}

static void release(Device *device, void *memory) {
    note(select_card(device), cudaFree(memory));
}

Device *gpu_device_new(int card, bool profile, Error *error) {
    GpuDevice *gpu = (GpuDevice *)calloc(1, sizeof *gpu);
    if (!gpu) {
        error_set(error, "out of host memory while starting GPU %d", card);
        return nullptr;
    }
    gpu->device = {DP_LANES, DP_BYTES, dp_padded_rows, run,  fill_grid,   primitive_scratch_bytes,
                   scan,     sort,     copy,           zero, poll_stream, wait_for_stream,
                   allocate, release};
    gpu->card = card;
    select_card(&gpu->device);
    note(gpu, cudaStreamCreateWithFlags(&gpu->stream, cudaStreamNonBlocking));
    if (profile) {
        note(gpu, cudaEventCreate(&gpu->started));
        note(gpu, cudaEventCreate(&gpu->stopped));
    }
    if (cuda_ok(gpu->status, "making a stream", error))
        return &gpu->device;
    gpu_device_free(&gpu->device);
    return nullptr;
}

void gpu_device_log_profile(const Device *device) {
    const GpuDevice *gpu = (const GpuDevice *)device;
    double total = 0;
    for (double seconds : gpu->seconds)
        total += seconds;
    log_info("%-22s %9s %6s %12s %12s", "kernel", "seconds", "share", "M items", "M items/s");
    for (int i = 0; i < TIMERS; i++)
        if (gpu->items[i] > 0)
            log_info("%-22s %9.4f %5.1f%% %12.2f %12.1f", TIMER_NAMES[i], gpu->seconds[i],
                     100 * gpu->seconds[i] / total, gpu->items[i] / 1e6, gpu->items[i] / 1e6 / gpu->seconds[i]);
}

void gpu_device_free(Device *device) {
    if (!device)
        return;
    GpuDevice *gpu = select_card(device);
    if (gpu->stream) {
        note(gpu, cudaStreamSynchronize(gpu->stream));
        note(gpu, cudaStreamDestroy(gpu->stream));
    }
    if (gpu->started)
        note(gpu, cudaEventDestroy(gpu->started));
    if (gpu->stopped)
        note(gpu, cudaEventDestroy(gpu->stopped));
    free(gpu);
}

/* Both clear the thread's last error, which the next launch would otherwise take for its own. */
void pin_memory(void *memory, size_t bytes) {
    static std::atomic_flag has_warned = ATOMIC_FLAG_INIT;
    cudaError_t status = cudaHostRegister(memory, bytes, cudaHostRegisterPortable);
    if (status != cudaSuccess && !has_warned.test_and_set())
        log_warning("host memory can't be pinned (%s), so copies to and from the GPU will be slower",
                    cudaGetErrorString(status));
    (void)cudaGetLastError();
}

void unpin_memory(void *memory) {
    if (memory && cudaHostUnregister(memory) != cudaSuccess)
        (void)cudaGetLastError();
}
