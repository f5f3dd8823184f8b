#include "output/card_deflaters.h"

#include <stdlib.h>

#include "support/buffer.h"
#include "support/log.h"

static bool open_next(CardDeflaters *deflaters, int card, Error *error) {
    if (deflaters->list)
        return (deflaters->list[deflaters->count] = gpu_deflater_code()->open(card, error)) != NULL;
    Device *device = gpu_worker_device_new(card, false, error);
    return device &&
           (deflaters->cram_codecs[deflaters->count] = card_codecs_new(device, GPU_CODE(load_kernels_gpu), error));
}

bool card_deflaters_open(CardDeflaters *deflaters, int card, const OutputOptions *options, Error *error) {
    int threads = options->threads;
    void *entries = allocate_zeroed((size_t)threads, sizeof(void *), error);
    *deflaters = options->format == FORMAT_CRAM ? (CardDeflaters){.cram_codecs = (CardCodecs **)entries}
                                                : (CardDeflaters){.list = (GpuDeflater **)entries};
    if (!entries)
        return false;
    Error problem;
    while (deflaters->count < threads && open_next(deflaters, card, &problem))
        deflaters->count++;
    if (deflaters->count < threads)
        log_warning("%s; %d of the %d threads compress on the CPU", problem.message, threads - deflaters->count,
                    threads);
    return true;
}

void card_deflaters_close(CardDeflaters *deflaters) {
    for (int i = 0; i < deflaters->count; i++)
        if (deflaters->list)
            gpu_deflater_code()->close(deflaters->list[i]);
        else
            card_codecs_free(deflaters->cram_codecs[i]);
    free((void *)deflaters->list);
    free((void *)deflaters->cram_codecs);
    *deflaters = (CardDeflaters){0};
}
