/* What all sets of bins of a sort share. */
#pragma once
#include "device/device.h"
#include "spill_file.h"

/* Zeroed, it can be freed. */
typedef struct {
    SpillFile *spills; /* one a thread */
    int threads;
    size_t thread_memory; /* what each may use for its open blocks, and later to work on a bin */
    Device *cpu;          /* for any of them to run stages on its own core */
} SortResources;

/* Each thread gets `spill_memory` for its spill file. Borrows the folder's name. Call sort_resources_free even after a
 * failure. */
MUST_CHECK bool sort_resources_init(SortResources *resources, int threads, size_t thread_memory, size_t spill_memory,
                                    const char *folder, Error *error);
void sort_resources_free(SortResources *resources);
