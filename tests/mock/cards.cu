/* The calls of the CUDA runtime that finding a card needs, for three made-up cards. The build has no code for card 0,
 * and card 2 shares the host's memory. */
#include <cstdio>
#include <cuda_runtime_api.h>

static int current_card;

cudaError_t cudaGetDeviceCount(int *count) {
    *count = 3;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *prop, int device) {
    *prop = cudaDeviceProp{};
    (void)snprintf(prop->name, sizeof prop->name, "%s", device == 0 ? "Old card" : "New card");
    prop->integrated = device == 2;
    prop->major = device == 0 ? 6 : 9;
    prop->minor = device == 0 ? 1 : 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    current_card = device;
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *, const void *) {
    return current_card == 0 ? cudaErrorNoKernelImageForDevice : cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    *free = (size_t)1 << 20;
    *total = (size_t)16 << 30;
    return cudaSuccess;
}
