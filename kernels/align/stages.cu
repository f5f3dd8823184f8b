/* A kernel for each stage of include/core, with a thread or a team for each item. */
#include "align/stages.h"
#include "launch.cuh"

/* Small, because a block keeps its place on the card until its slowest read is done. */
enum { STAGE_THREADS = 64 };

static constexpr __host__ __device__ uint32_t items_a_block(Stage stage) {
    return STAGE_HAS_TEAMS(stage) ? STAGE_THREADS / GPU_TEAM_SIZE : STAGE_THREADS;
}

#define STAGE_KERNEL(name)                                                                                             \
    __global__ void __launch_bounds__(STAGE_THREADS)                                                                   \
        name##_kernel(const __grid_constant__ Work work, uint32_t count) {                                             \
        constexpr uint32_t items = items_a_block(STAGE_##name);                                                        \
        uint32_t item = blockIdx.x * items + threadIdx.x / (STAGE_THREADS / items);                                    \
        if (item < count)                                                                                              \
            name(&work, item);                                                                                         \
    }
FOR_EACH_STAGE(STAGE_KERNEL)

#define STAGE_KERNEL_NAME(name) name##_kernel,

void launch_stage(Stage stage, const Work *work, uint32_t count, cudaStream_t stream) {
    static void (*const kernels[STAGES])(Work, uint32_t) = {FOR_EACH_STAGE(STAGE_KERNEL_NAME)};
    uint32_t items = items_a_block(stage);
    kernels[stage]<<<(count + items - 1) / items, STAGE_THREADS, 0, stream>>>(*work, count);
}
