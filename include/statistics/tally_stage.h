/* The stage that tallies a batch's reads from their placements, in a device's memory. */
#pragma once
#include "device/device.h"
#include "statistics/tally_fragment.h"

typedef struct {
    TallySums sums;
    ReadBatch batch;
    BatchResults results;
} TallyWork;

/* Also counts the read's records besides its primary one. */
HOST_DEVICE Mapping take_result(const TallyWork *work, uint32_t number) {
    const Read *read = &batch_reads(&work->batch)[number];
    ReadResult result = work->results.reads[number];
    const Placement *primary = primary_of(&work->results, number);
    Mapping mapping = ZEROED;
    mapping.bases = read_text(&work->batch, read) + read->bases;
    mapping.length = (int)read->length;
    mapping.tail = (TailKind)result.tail;
    if (!primary)
        return mapping;
    Counters *counters = work->sums.counters;
    count_if(&counters->split, result.count > 1 && primary[1].kind == PLACEMENT_SUPPLEMENTARY);
    for (const Placement *other = primary + 1; other < primary + result.count; other++) {
        count_if(&counters->supplementary, other->kind == PLACEMENT_SUPPLEMENTARY);
        count_if(&counters->secondary, other->kind == PLACEMENT_SECONDARY);
    }
    mapping.is_mapped = true;
    mapping.reverse = primary->reverse;
    mapping.proper = result.proper;
    mapping.is_exact = is_exact(primary);
    mapping.mapq = primary->mapq;
    mapping.conversion = (Conversion)primary->conversion;
    mapping.contig = primary->contig;
    mapping.position = primary->position;
    mapping.five_prime = placement_five_prime(primary, work->results.cigars);
    mapping.cigar = (const char *)(work->results.cigars + primary->cigar);
    mapping.cigar_length = primary->cigar_length;
    return mapping;
}

/* Stage, for each read. A pair is counted at its read 2. */
HOST_DEVICE void tally_placements(const TallyWork *work, uint32_t number) {
    int to_mate = mate_offset(&work->batch, number);
    if (to_mate > 0)
        return;
    Mapping first = take_result(work, number + (uint32_t)to_mate), second;
    if (to_mate < 0)
        second = take_result(work, number);
    tally_fragment(&work->sums, &first, to_mate < 0 ? &second : NULL);
}

#ifdef __cplusplus
extern "C" {
#endif
extern const Kernel tally_placements_gpu;
#ifdef __cplusplus
}
#endif
