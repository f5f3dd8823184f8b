/* One stream of a card as a Device. */
#include "device/device.h"

#include <atomic>
#include <cstdlib>

#include "device/check.cuh"
#include "scan_sort.cuh"
#include "support/log.h"

struct GpuDevice {
    Device device;
    int card;
    cudaStream_t stream;
    cudaError_t status;           /* the first failure */
    cudaEvent_t started, stopped; /* when it is timed */
    cudaEvent_t done;             /* for a worker to sleep on */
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
template <typename Launch> static void queue(Device *device, const char *name, size_t items, Launch launch) {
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
    device_add_time(device, name, milliseconds / 1e3, (double)items);
}

static void run(Device *device, const Kernel *kernel, const void *arguments, uint32_t count) {
    queue(device, kernel->name, count, [=](cudaStream_t stream) {
        kernel->run(arguments, 0, count, stream);
        return cudaGetLastError();
    });
}

static void scan(Device *device, uint32_t *values, uint32_t count, void *scratch) {
    queue(device, "scan", count, [=](cudaStream_t stream) { return launch_scan(values, count, scratch, stream); });
}

static void sort(Device *device, const uint64_t *keys, uint64_t *sorted, uint32_t count, int first_bit, int,
                 int end_bit, void *scratch) {
    queue(device, "sort", count,
          [=](cudaStream_t stream) { return launch_sort(keys, sorted, count, first_bit, end_bit, scratch, stream); });
}

static void sort_items(Device *device, KeyedItem *items, uint32_t count, void *scratch) {
    queue(device, "sort_items", count,
          [=](cudaStream_t stream) { return launch_item_sort(items, count, scratch, stream); });
}

static void copy(Device *device, void *to, const void *from, size_t bytes) {
    queue(device, "copy", bytes,
          [=](cudaStream_t stream) { return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream); });
}

static void zero(Device *device, void *memory, size_t bytes) {
    queue(device, "zero", bytes, [=](cudaStream_t stream) { return cudaMemsetAsync(memory, 0, bytes, stream); });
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

static bool sleep_on_stream(Device *device, Error *error) {
    GpuDevice *gpu = select_card(device);
    note(gpu, cudaEventRecord(gpu->done, gpu->stream));
    note(gpu, cudaEventSynchronize(gpu->done));
    return cuda_ok(gpu->status, "reading or writing records", error);
}

static void *allocate(Device *device, size_t bytes, Error *error) {
    GpuDevice *gpu = select_card(device);
    void *memory = nullptr;
    size_t free_bytes = 0, total_bytes = 0;
    cudaError_t status = cudaMalloc(&memory, bytes);
    (void)cudaGetLastError(); /* or this thread's next launch would report it */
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

static void free_device(Device *device) {
    GpuDevice *gpu = select_card(device);
    if (gpu->stream) {
        note(gpu, cudaStreamSynchronize(gpu->stream));
        note(gpu, cudaStreamDestroy(gpu->stream));
    }
    const cudaEvent_t events[] = {gpu->started, gpu->stopped, gpu->done};
    for (cudaEvent_t event : events)
        if (event)
            note(gpu, cudaEventDestroy(event));
    free(gpu);
}

static Device *new_device(int card, bool is_timed, bool for_worker, Error *error) {
    GpuDevice *gpu = (GpuDevice *)calloc(1, sizeof *gpu);
    if (!gpu) {
        error_set(error, "out of host memory while starting GPU %d", card);
        return nullptr;
    }
    gpu->device = {true,
                   VECTORS_PORTABLE,
                   is_timed,
                   {},
                   run,
                   primitive_scratch_bytes,
                   scan,
                   sort,
                   item_sort_scratch_bytes,
                   sort_items,
                   copy,
                   zero,
                   poll_stream,
                   wait_for_stream,
                   allocate,
                   release,
                   free_device};
    gpu->card = card;
    select_card(&gpu->device);
    int usual = 0, highest = 0;
    if (for_worker) {
        note(gpu, cudaDeviceGetStreamPriorityRange(&usual, &highest));
        note(gpu, cudaEventCreateWithFlags(&gpu->done, cudaEventBlockingSync | cudaEventDisableTiming));
        gpu->device.wait = sleep_on_stream;
    }
    note(gpu, cudaStreamCreateWithPriority(&gpu->stream, cudaStreamNonBlocking, for_worker ? highest : usual));
    if (is_timed) {
        note(gpu, cudaEventCreate(&gpu->started));
        note(gpu, cudaEventCreate(&gpu->stopped));
    }
    if (cuda_ok(gpu->status, "making a stream", error))
        return &gpu->device;
    free_device(&gpu->device);
    (void)cudaGetLastError();
    return nullptr;
}

Device *gpu_device_new(int card, bool is_timed, Error *error) {
    return new_device(card, is_timed, false, error);
}

Device *gpu_worker_device_new(int card, bool is_timed, Error *error) {
    return new_device(card, is_timed, true, error);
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
