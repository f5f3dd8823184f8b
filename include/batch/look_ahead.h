/* A GPU's batch is far larger than the cache, and its placements lie in no order. Whoever walks one asks ahead. */
#pragma once
#include "batch/placement.h"
#include "batch/reads.h"
#include "support/prefetch.h"

enum { READS_OF_LEAD = 8 }; /* formatting these takes longer than a miss in the cache and the TLB */

/* Each asks for what reads after `number` will need. */
static inline void look_ahead_in_text(const ReadBatch *batch, uint32_t number) {
    if (number + READS_OF_LEAD >= batch->count)
        return;
    const Read *read = &batch_reads(batch)[number + READS_OF_LEAD];
    prefetch(read + 2 * READS_OF_LEAD);
    prefetch(read_text(batch, read) + read->name);
    prefetch_bytes(read_text(batch, read) + read->bases, 2 * (size_t)read->length + CACHE_LINE);
}

/* First for a placement, and later for its CIGAR. Returns the placement of the latter, or NULL. */
static inline const Placement *look_ahead_in_results(const BatchResults *results, uint32_t reads, uint32_t number) {
    uint32_t near = number + READS_OF_LEAD, far = near + READS_OF_LEAD;
    if (far >= reads)
        return NULL;
    if (results->reads[far].count) {
        prefetch(&results->placements[results->reads[far].first]);
        prefetch(&results->placements[results->reads[far].first + 1]);
    }
    const Placement *placement = primary_of(results, near);
    if (placement)
        prefetch(&results->cigars[placement->cigar]);
    return placement;
}

/* For both, and for the reference. */
static inline void look_ahead(const Reference *reference, const ReadBatch *batch, const BatchResults *results,
                              uint32_t number) {
    look_ahead_in_text(batch, number);
    const Placement *placement = look_ahead_in_results(results, batch->count, number);
    if (!placement)
        return;
    const Read *read = &batch_reads(batch)[number + READS_OF_LEAD];
    /* An exact read asks for the reference's first word, which costs less than a branch. */
    int64_t position = (reference->contigs[placement->contig].start + placement->position) * !is_exact(placement);
    const char *first = (const char *)&reference->words[position >> 6];
    const char *last = (const char *)&reference->words[((position + read->length) >> 6) + 2] - 1;
    prefetch(first);
    prefetch(first + (last - first) / 2);
    prefetch(last);
}
