/* Stands in for kernels/device in a build without CUDA, where no card opens. */
#include "device/card.h"

#include <unistd.h>

#include "device/device.h"

CardCode card_code(void) {
    return (CardCode){0};
}

bool card_is_present(void) {
    return access(FIRST_CARD_FILE, F_OK) == 0;
}

bool card_count(int *count, Error *error) {
    *count = 0;
    return FAIL(error, "this build has no GPU code: install the CUDA Toolkit and run make again");
}

bool card_open(int card, CardInfo *info, Error *error) {
    (void)info;
    return card_count(&card, error);
}

Device *gpu_device_new(int card, bool is_timed, Error *error) {
    (void)is_timed;
    error_set(error, "GPU %d can't be used: this build has no GPU code", card);
    return NULL;
}

Device *gpu_worker_device_new(int card, bool is_timed, Error *error) {
    return gpu_device_new(card, is_timed, error);
}

void pin_memory(void *memory, size_t bytes) {
    (void)memory, (void)bytes;
}

void unpin_memory(void *memory) {
    (void)memory;
}
