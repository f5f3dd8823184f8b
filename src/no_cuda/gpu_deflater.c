/* Stands in for kernels/output in a build without CUDA, where no card opens and so none of this is reached. */
#include "output/gpu_deflater.h"

#include "device/card.h"

GpuDeflater *gpu_deflater_new(int card, Error *error) {
    error_set(error, "GPU %d can't compress: this build has no GPU code", card);
    return NULL;
}

void gpu_deflater_free(GpuDeflater *deflater) {
    (void)deflater;
}

GpuBlock gpu_deflater_block(const GpuDeflater *deflater, int number) {
    (void)deflater, (void)number;
    return (GpuBlock){0};
}

bool gpu_deflater_start(GpuDeflater *deflater, int half, int count, Error *error) {
    (void)deflater, (void)half;
    return card_count(&count, error);
}

bool gpu_deflater_wait(GpuDeflater *deflater, int half, Error *error) {
    (void)deflater;
    return card_count(&half, error);
}
