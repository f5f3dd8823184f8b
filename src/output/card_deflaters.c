#include "output/card_deflaters.h"

#include <stdlib.h>

#include "support/buffer.h"
#include "support/log.h"

bool card_deflaters_open(CardDeflaters *deflaters, int card, int threads, Error *error) {
    *deflaters =
        (CardDeflaters){.list = (GpuDeflater **)allocate_zeroed((size_t)threads, sizeof(GpuDeflater *), error)};
    if (!deflaters->list)
        return false;
    Error problem;
    while (deflaters->count < threads &&
           (deflaters->list[deflaters->count] = gpu_deflater_code()->open(card, &problem)))
        deflaters->count++;
    if (deflaters->count < threads)
        log_warning("%s; %d of the %d threads compress on the CPU", problem.message, threads - deflaters->count,
                    threads);
    return true;
}

void card_deflaters_close(CardDeflaters *deflaters) {
    for (int i = 0; i < deflaters->count; i++)
        gpu_deflater_code()->close(deflaters->list[i]);
    free((void *)deflaters->list);
    *deflaters = (CardDeflaters){0};
}
