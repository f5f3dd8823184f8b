#include "sort_resources.h"

#include <stdlib.h>

#include "support/avx2.h"
#include "support/parallel.h"

bool sort_resources_init(SortResources *resources, int threads, size_t thread_memory, size_t spill_memory,
                         const char *folder, Error *error) {
    *resources = (SortResources){.thread_memory = thread_memory};
    if (!(resources->cpu = cpu_device_new(use_avx2 ? VECTORS_AVX2 : VECTORS_PORTABLE, 1, false, error)) ||
        !(resources->spills = allocate_zeroed((size_t)threads, sizeof(SpillFile), error)))
        return false;
    for (; resources->threads < threads; resources->threads++)
        if (!spill_init(&resources->spills[resources->threads], folder, spill_memory, error))
            return false;
    return true;
}

static bool free_spill(void *spills, size_t owner, int thread, Error *error) {
    (void)thread, (void)error;
    spill_free((SpillFile *)spills + owner);
    return true;
}

void sort_resources_free(SortResources *resources) {
    /* The kernel takes seconds to drop tens of gigabytes of files and pages, so the threads share that too. */
    Error unused;
    if (resources->threads > 0 &&
        !parallel_for(resources->threads, (size_t)resources->threads, free_spill, resources->spills, &unused))
        for (int i = 0; i < resources->threads; i++)
            spill_free(&resources->spills[i]);
    free(resources->spills);
    device_free(resources->cpu);
}
