/* Stands in for kernels/align in a build without CUDA, where no card opens and so none of this is reached. */
#include "device/device.h"

Device *gpu_device_new(int card, bool profile, Error *error) {
    (void)profile;
    error_set(error, "GPU %d can't be used: this build has no GPU code", card);
    return NULL;
}

void gpu_device_log_profile(const Device *device) {
    (void)device;
}

void gpu_device_free(Device *device) {
    (void)device;
}

void pin_memory(void *memory, size_t bytes) {
    (void)memory, (void)bytes;
}

void unpin_memory(void *memory) {
    (void)memory;
}
