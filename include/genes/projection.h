/* Where a fragment lies on the annotation's transcripts. RSEM takes neither clips nor gaps, and wants the same bases in
 * all of a read's records. So each read is cut to the longest stretch that its primary placement aligns with no indel.
 */
#pragma once
#include "genes/gene_map.h"
#include "genes/places.h"

/* Of a read as it was sequenced. */
typedef struct {
    int first, length;
} KeptBases;

typedef struct {
    uint32_t transcript;
    int32_t positions[2]; /* of each mate's kept bases, from the transcript's 5' end */
    bool reverse;         /* read 1's strand on the transcript; read 2 has the other */
} TranscriptHit;

/* Zeroed, it is empty; it is reused from fragment to fragment. */
typedef struct {
    KeptBases kept[2];
    Buffer hits; /* of TranscriptHit; none stands twice */
} Projection;

/* A hit spells the bases that the fragment is aligned to. A pair's mates must both be mapped, and face each other. */
MUST_CHECK bool project_fragment(const GeneMap *map, const Reference *reference, PlacedFragment fragment,
                                 Projection *projection, Error *error);
