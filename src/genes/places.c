#include "genes/places.h"

TranscriptStrand intron_strand(const JunctionTable *annotated, const Reference *reference, int64_t start, int length) {
    const Junction *known = find_junction(annotated, start, length);
    return known ? known->strand : motif_strand(intron_motif(reference, start, length));
}

TranscriptStrand placement_strand(const Placement *placement, const uint32_t *cigars, const JunctionTable *annotated,
                                  const Reference *reference) {
    int64_t position = placement_start(placement, reference);
    unsigned strands = 0;
    for (uint32_t i = placement->cigar; i < placement->cigar + placement->cigar_length; i++) {
        int kind = cigar_kind(cigars[i]), count = cigar_count(cigars[i]);
        strands |= kind == CIGAR_SKIP ? intron_strand(annotated, reference, position, count) : 0;
        position += spans_reference(kind) ? count : 0;
    }
    return strands <= TRANSCRIPT_REVERSE ? strands : TRANSCRIPT_UNKNOWN;
}
