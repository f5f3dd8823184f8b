/* A fragment's places, as RNA-seq's tools count them. */
#pragma once
#include "batch/placement.h"
#include "batch/reads.h"
#include "genes/junctions.h"

/* A single read or a pair, among a batch's results. */
typedef struct {
    const BatchResults *results;
    uint32_t first, reads;
} PlacedFragment;

static inline PlacedFragment fragment_from(const ReadBatch *batch, const BatchResults *results, uint32_t first) {
    PlacedFragment fragment = {results, first, mate_offset(batch, first) > 0 ? 2U : 1U};
    return fragment;
}

/* A read's primary and secondary placements, which the tag NH counts. */
HOST_DEVICE int count_places(const BatchResults *results, uint32_t read) {
    const ReadResult *result = &results->reads[read];
    int count = result->count > 0;
    for (uint32_t i = 1; i < result->count; i++)
        count += results->placements[result->first + i].kind == PLACEMENT_SECONDARY;
    return count;
}

/* Number 0 is the primary one. */
HOST_DEVICE const Placement *place_of_read(const BatchResults *results, uint32_t read, int number) {
    const Placement *placement = primary_of(results, read);
    while (number > 0)
        number -= (++placement)->kind == PLACEMENT_SECONDARY;
    return placement;
}

/* Those of the mate that has more. */
static inline int count_fragment_places(PlacedFragment fragment) {
    return max_int(count_places(fragment.results, fragment.first),
                   count_places(fragment.results, fragment.first + fragment.reads - 1));
}

HOST_DEVICE int64_t placement_start(const Placement *placement, const Reference *reference) {
    return reference->contigs[placement->contig].start + placement->position;
}

/* An annotated junction has its transcript's strand, and another its motif's. */
HOST_DEVICE TranscriptStrand intron_strand(const JunctionTable *annotated, const Reference *reference, int64_t start,
                                           int length) {
    const Junction *known = find_junction(annotated, start, length);
    return known ? (TranscriptStrand)known->strand : motif_strand(intron_motif(reference, start, length));
}

/* That of its introns; unknown without any, or when they disagree. */
HOST_DEVICE TranscriptStrand placement_strand(const Placement *placement, const uint32_t *cigars,
                                              const JunctionTable *annotated, const Reference *reference) {
    int64_t position = placement_start(placement, reference);
    unsigned strands = 0;
    for (uint32_t i = placement->cigar; i < placement->cigar + placement->cigar_length; i++) {
        int kind = cigar_kind(cigars[i]), count = cigar_count(cigars[i]);
        strands |= kind == CIGAR_SKIP ? intron_strand(annotated, reference, position, count) : TRANSCRIPT_UNKNOWN;
        position += spans_reference(kind) ? count : 0;
    }
    return strands <= TRANSCRIPT_REVERSE ? (TranscriptStrand)strands : TRANSCRIPT_UNKNOWN;
}
