/* cram/load_stages.h with a CUDA block for each item. */
#include <cuda_runtime.h>

#include "output/cram/load_stages.h"

__global__ void __launch_bounds__(DEFLATE_THREADS, 4) code_load_kernel(LoadMemory *memory) {
    __shared__ LoadShared shared;
    code_load(memory, &shared, (int)blockIdx.x);
}

__global__ void __launch_bounds__(DEFLATE_THREADS) place_piece_kernel(LoadMemory *memory) {
    place_piece(memory, (int)blockIdx.x);
}

template <void (*kernel)(LoadMemory *)> static void launch(const void *memory, uint32_t, uint32_t count, void *stream) {
    kernel<<<count, DEFLATE_THREADS, 0, static_cast<cudaStream_t>(stream)>>>(*static_cast<LoadMemory *const *>(memory));
}

const LoadKernels load_kernels_gpu = {{"code_load", launch<code_load_kernel>},
                                      {"place_piece", launch<place_piece_kernel>}};
