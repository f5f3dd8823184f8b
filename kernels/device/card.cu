#include "device/card.h"

#include <cstdio>
#include <unistd.h>

#include "device/check.cuh"
#include "support/resources.h"

/* Exists so that the runtime can be asked whether this build has code for a card. */
__global__ void probe_kernel() {}

CardCode card_code(void) {
    static const int architectures[] = {__CUDA_ARCH_LIST__};
    return CardCode{CUDART_VERSION, architectures, (int)(sizeof architectures / sizeof *architectures)};
}

static int driver_version() {
    int version = 0;
    return cudaDriverGetVersion(&version) == cudaSuccess ? version : 0;
}

bool card_is_present(void) {
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess || status == cudaErrorNoDevice)
        return count > 0;
    return driver_version() > 0 || access(FIRST_CARD_FILE, F_OK) == 0;
}

bool card_count(int *count, Error *error) {
    cudaError_t status = cudaGetDeviceCount(count);
    if (status == cudaSuccess && *count > 0)
        return true;
    int driver = driver_version();
    if (driver == 0)
        return FAIL(error, "no GPU found: no NVIDIA driver is installed, or its libcuda.so.1 is not in view");
    if (status == cudaErrorInsufficientDriver)
        return FAIL(error, "the NVIDIA driver is too old: it runs CUDA %d.%d, and this build needs %d.0; update it",
                    driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    if (status == cudaSuccess || status == cudaErrorNoDevice)
        return FAIL(error, "no GPU found: the driver shows no card; check CUDA_VISIBLE_DEVICES");
    return cuda_ok(status, "looking for cards", error);
}

bool card_open(int card, CardInfo *info, Error *error) {
    (void)cudaGetLastError(); /* another card's failure, which this thread's next launch would report */
    int count = 0;
    if (!card_count(&count, error))
        return false;
    if (card < 0 || card >= count)
        return FAIL(error, "there is no GPU %d: the cards in view are 0 to %d; check --gpus", card, count - 1);
    cudaDeviceProp properties;
    if (!cuda_ok(cudaGetDeviceProperties(&properties, card), "reading the card's properties", error) ||
        !cuda_ok(cudaSetDevice(card), "starting the card", error))
        return false;
    cudaFuncAttributes attributes;
    cudaError_t status = cudaFuncGetAttributes(&attributes, probe_kernel);
    if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction)
        return FAIL(error,
                    "GPU %d (%s) is not supported: this build has no code for compute capability %d.%d; "
                    "a full build runs on 7.5 and later",
                    card, properties.name, properties.major, properties.minor);
    (void)snprintf(info->name, sizeof info->name, "%s", properties.name);
    if (!cuda_ok(status, "loading the kernels", error) ||
        !cuda_ok(cudaMemGetInfo(&info->free_bytes, &info->total_bytes), "reading the card's free memory", error))
        return false;
    /* CUDA would offer all of the host's free memory, which the batches and the sort need too, and none of the page
     * cache, which the host gives up when asked. */
    if (properties.integrated)
        info->free_bytes = usable_memory() / 2;
    return true;
}
