/* Results copied out of jobs, so that several jobs' can be joined, or their CIGARs rewritten. */
#pragma once
#include "batch/placement.h"
#include "support/buffer.h"

/* Zeroed, it is empty. */
typedef struct {
    Buffer reads, placements, cigars;
} KeptResults;

/* Forgets what was kept, and makes room for the results of `reads` reads. */
MUST_CHECK bool kept_results_start(KeptResults *kept, uint32_t reads, Error *error);

/* Copies the results of read `from` in `results`, as those of read `to`. */
MUST_CHECK bool keep_read(KeptResults *kept, uint32_t to, const BatchResults *results, uint32_t from, Error *error);

/* Valid until `kept` next changes. */
static inline BatchResults kept_results(const KeptResults *kept) {
    return (BatchResults){(const void *)kept->reads.data, (const void *)kept->placements.data,
                          (const void *)kept->cigars.data, (uint32_t)(kept->placements.size / sizeof(Placement)),
                          (uint32_t)(kept->cigars.size / sizeof(uint32_t))};
}

void kept_results_free(KeptResults *kept);
