#include "device/cpu_device.h"

#include <stdlib.h>
#include <string.h>

#include "support/avx2.h"
#include "support/buffer.h"
#include "support/parallel.h"

enum {
    ITEMS_A_TURN = 1 << 16, /* whole q-groups, so that no two threads share one */
    GRID_BYTES = 256 << 10, /* stays in a core's own cache */
};

extern const VectorCode vector_code_portable, vector_code_avx2, vector_code_avx512;

const VectorCode *vector_code_for(VectorSet wanted) {
    const VectorCode *usable[] = {[VECTORS_PORTABLE] = &vector_code_portable, [VECTORS_AVX512] = NULL};
#ifdef __x86_64__
    if (cpu_has_avx2())
        usable[VECTORS_AVX2] = &vector_code_avx2;
    if (cpu_has_avx512())
        usable[VECTORS_AVX512] = &vector_code_avx512;
#endif
    for (int set = VECTORS_PORTABLE; set <= VECTORS_AVX512; set++)
        if (usable[set])
            usable[VECTORS_AUTO] = usable[set];
    return usable[wanted];
}

typedef struct {
    const VectorCode *code;
    Stage stage;
    const Work *work;
    uint32_t count;
} StageCall;

static bool run_turn(void *context, size_t turn, int thread, Error *error) {
    (void)thread, (void)error;
    const StageCall *call = context;
    uint32_t first = (uint32_t)turn * ITEMS_A_TURN;
    call->code->run(call->stage, call->work, first, (uint32_t)min_int64(call->count, (int64_t)first + ITEMS_A_TURN));
    return true;
}

static void run(Device *device, Stage stage, const Work *work, uint32_t count) {
    const CpuDevice *cpu = (const CpuDevice *)device;
    StageCall call = {cpu->code, stage, work, count};
    Error error; /* parallel_for fails only before it starts, for want of memory */
    if (cpu->threads == 1 ||
        !parallel_for(cpu->threads, (count + ITEMS_A_TURN - 1) / ITEMS_A_TURN, run_turn, &call, &error))
        cpu->code->run(stage, work, 0, count);
}

static void fill_grid(Device *device, const Work *work) {
    ((const CpuDevice *)device)->code->fill_grid(work);
}

static int dp_rows(int max_length) {
    return max_length;
}

static size_t scratch_bytes(uint32_t count) {
    return ((size_t)count + 1) * sizeof(uint64_t);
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

static void sort(Device *device, const uint64_t *keys, uint64_t *sorted, uint32_t count, int first_bit, int end_bit,
                 void *scratch) {
    (void)device, (void)first_bit, (void)end_bit;
    sort_keys(keys, sorted, count, scratch);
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

CpuDevice cpu_device(const VectorCode *code, int threads) {
    Device device = {.dp_lanes = code->dp_lanes,
                     .dp_bytes = GRID_BYTES,
                     .dp_rows = dp_rows,
                     .run = run,
                     .fill_grid = fill_grid,
                     .scratch_bytes = scratch_bytes,
                     .scan = scan,
                     .sort = sort,
                     .copy = copy,
                     .zero = zero,
                     .poll = poll,
                     .wait = wait,
                     .allocate = allocate,
                     .release = release};
    return (CpuDevice){device, code, threads};
}
