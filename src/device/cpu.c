/* The CPU as a Device. */
#include <stdlib.h>
#include <string.h>

#include "cpu_item_sort.h"
#include "cpu_sort.h"
#include "device/device.h"
#include "support/avx2.h"
#include "support/buffer.h"
#include "support/log.h"
#include "support/parallel.h"
#include "support/portable.h"

typedef struct {
    Device device;
    int threads;
} CpuDevice;

bool cpu_has_vectors(VectorSet set) {
#ifdef __x86_64__
    if (set > VECTORS_PORTABLE)
        return set == VECTORS_AVX2 ? cpu_has_avx2() : cpu_has_avx512();
#endif
    return set <= VECTORS_PORTABLE;
}

const char *vector_set_name(VectorSet set) {
    return set == VECTORS_AVX512 ? "AVX-512" : set == VECTORS_AVX2 ? "AVX2" : "portable";
}

static double start_timing(const Device *device) {
    return device->is_timed ? clock_seconds() : 0;
}

static void end_timing(Device *device, const char *name, double started, uint32_t items) {
    if (device->is_timed)
        device_add_time(device, name, clock_seconds() - started, items);
}

typedef struct {
    const Kernel *kernel;
    const void *arguments;
    uint32_t count;
} KernelCall;

static bool run_turn(void *context, size_t turn, int thread, Error *error) {
    (void)thread, (void)error;
    const KernelCall *call = context;
    int64_t first = (int64_t)turn * CPU_ITEMS_A_TURN;
    call->kernel->run(call->arguments, (uint32_t)first, (uint32_t)min_int64(call->count, first + CPU_ITEMS_A_TURN),
                      NULL);
    return true;
}

static void run(Device *device, const Kernel *kernel, const void *arguments, uint32_t count) {
    int threads = ((const CpuDevice *)device)->threads;
    double started = start_timing(device);
    KernelCall call = {kernel, arguments, count};
    Error error; /* parallel_for fails only before it starts, for want of memory */
    if (threads == 1 ||
        !parallel_for(threads, (count + CPU_ITEMS_A_TURN - 1) / CPU_ITEMS_A_TURN, run_turn, &call, &error))
        kernel->run(arguments, 0, count, NULL);
    end_timing(device, kernel->name, started, count);
}

static size_t scratch_bytes(uint32_t count) {
    return (2 * (size_t)count + 1) * sizeof(uint64_t);
}

static void scan(Device *device, uint32_t *values, uint32_t count, void *scratch) {
    (void)device, (void)scratch;
    uint32_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t value = values[i];
        values[i] = total;
        total += value;
    }
    values[count] = total;
}

static void sort(Device *device, const uint64_t *keys, uint64_t *sorted, uint32_t count, int first_bit, int group_bit,
                 int end_bit, void *scratch) {
    (void)first_bit, (void)end_bit;
    double started = start_timing(device);
    sort_groups(keys, sorted, count, group_bit, scratch);
    end_timing(device, "sort", started, count);
}

static size_t item_scratch_bytes(uint32_t count) {
    return count * sizeof(KeyedItem);
}

static void sort_items(Device *device, KeyedItem *items, uint32_t count, void *scratch) {
    (void)device;
    sort_keyed_items(items, scratch, count);
}

static void copy(Device *device, void *to, const void *from, size_t bytes) {
    (void)device;
    memcpy(to, from, bytes);
}

static void zero(Device *device, void *memory, size_t bytes) {
    (void)device;
    memset(memory, 0, bytes);
}

static bool wait(Device *device, Error *error) {
    (void)device, (void)error;
    return true;
}

static bool poll(Device *device, bool *idle, Error *error) {
    *idle = true;
    return wait(device, error);
}

static void *allocate(Device *device, size_t bytes, Error *error) {
    (void)device;
    return allocate_in_huge_pages(bytes, error);
}

static void release(Device *device, void *memory) {
    (void)device;
    free(memory);
}

static void free_device(Device *device) {
    free(device);
}

Device *cpu_device_new(VectorSet vectors, int threads, bool is_timed, Error *error) {
    if (!cpu_has_vectors(vectors)) {
        error_set(error, "this CPU lacks the instructions that --vectors asks for; leave the option out");
        return NULL;
    }
    if (vectors == VECTORS_AUTO)
        for (vectors = VECTORS_AVX512; !cpu_has_vectors(vectors);)
            vectors--;
    CpuDevice *cpu = allocate_zeroed(1, sizeof *cpu, error);
    if (!cpu)
        return NULL;
    cpu->threads = threads;
    cpu->device = (Device){.vectors = vectors,
                           .is_timed = is_timed,
                           .run = run,
                           .scratch_bytes = scratch_bytes,
                           .scan = scan,
                           .sort = sort,
                           .item_scratch_bytes = item_scratch_bytes,
                           .sort_items = sort_items,
                           .copy = copy,
                           .zero = zero,
                           .poll = poll,
                           .wait = wait,
                           .allocate = allocate,
                           .release = release,
                           .free = free_device};
    return &cpu->device;
}
