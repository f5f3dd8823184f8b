/* A kernel for each stage of include/core, with a thread for each item. */
#include "core/stages.h"
#include "launch.cuh"

/* Small, because a block keeps its place on the card until its slowest read is done. */
enum { STAGE_THREADS = 64 };

#define STAGE_KERNEL(name)                                                                                             \
    __global__ void __launch_bounds__(STAGE_THREADS)                                                                   \
        name##_kernel(const __grid_constant__ Work work, uint32_t count) {                                             \
        uint32_t item = blockIdx.x * blockDim.x + threadIdx.x;                                                         \
        if (item < count)                                                                                              \
            name(&work, item);                                                                                         \
    }
FOR_EACH_STAGE(STAGE_KERNEL)

#define STAGE_KERNEL_NAME(name) name##_kernel,

void launch_stage(Stage stage, const Work *work, uint32_t count, cudaStream_t stream) {
    static void (*const kernels[STAGES])(Work, uint32_t) = {FOR_EACH_STAGE(STAGE_KERNEL_NAME)};
    kernels[stage]<<<(count + STAGE_THREADS - 1) / STAGE_THREADS, STAGE_THREADS, 0, stream>>>(*work, count);
}
