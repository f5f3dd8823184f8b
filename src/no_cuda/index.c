/* Stands in for kernels/index in a build without CUDA, where card_open always fails. */
#include "index/index.h"
#include "device/card.h"
#include "index/bwt/sorter.h"

Sorter *gpu_sorter_new(int card, size_t memory_cap, Error *error) {
    (void)memory_cap;
    CardInfo info;
    if (card_open(card, &info, error))
        error_set(error, "this build has no GPU code");
    return NULL;
}

bool gpu_index_upload(GpuIndex *uploaded, const Index *index, int card, bool with_fm, int threads, Error *error) {
    (void)index, (void)with_fm, (void)threads;
    *uploaded = (GpuIndex){0};
    CardInfo info;
    return card_open(card, &info, error);
}

void gpu_index_free(GpuIndex *uploaded) {
    (void)uploaded;
}
