/* A real card on a host that refuses to pin memory, as some virtual machines and WSL do. */
#include <cuda_runtime_api.h>

cudaError_t cudaHostRegister(void *, size_t, unsigned) {
    return cudaErrorNotSupported;
}

cudaError_t cudaHostAlloc(void **, size_t, unsigned) {
    return cudaErrorMemoryAllocation;
}
