/* A GPU's batch is far larger than the cache, and its placements lie in no order. Whoever walks one asks ahead. */
#pragma once
#include "batch/placement.h"
#include "batch/reads.h"
#include "support/prefetch.h"

enum { READS_OF_LEAD = 8 }; /* formatting these takes longer than a miss in the cache and the TLB */

/* Asks for what the records of reads after `number` will need: first a placement, and later what it points to. */
static inline void look_ahead(const Reference *reference, const ReadBatch *batch, const BatchResults *results,
                              uint32_t number) {
    uint32_t near = number + READS_OF_LEAD, far = near + READS_OF_LEAD;
    if (far >= batch->count)
        return;
    const Read *read = &batch_reads(batch)[near];
    prefetch(read + 2 * READS_OF_LEAD);
    prefetch(read_text(batch, read) + read->name);
    prefetch_bytes(read_text(batch, read) + read->bases, 2 * (size_t)read->length + CACHE_LINE);
    if (results->reads[far].count) {
        prefetch(&results->placements[results->reads[far].first]);
        prefetch(&results->placements[results->reads[far].first + 1]);
    }
    if (results->reads[near].count == 0)
        return;
    const Placement *placement = &results->placements[results->reads[near].first];
    prefetch(&results->cigars[placement->cigar]);
    /* An exact read asks for the reference's first word, which costs less than a branch. */
    int64_t position = (reference->contigs[placement->contig].start + placement->position) * !is_exact(placement);
    const char *first = (const char *)&reference->words[position >> 6];
    const char *last = (const char *)&reference->words[((position + read->length) >> 6) + 2] - 1;
    prefetch(first);
    prefetch(first + (last - first) / 2);
    prefetch(last);
}
