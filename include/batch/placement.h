/* What alignment hands to output: for each read, a list of places. */
#pragma once
#include "batch/cigar.h"
#include "batch/insert_model.h"
#include "index/conversion.h"
#include "support/limits.h"

enum { MAX_MAPQ = 60 };

typedef enum {
    PLACEMENT_PRIMARY,
    PLACEMENT_SUPPLEMENTARY, /* another segment of a split read */
    PLACEMENT_SECONDARY,     /* a further hit that a report mode asked for: a record of its own */
    PLACEMENT_ALTERNATIVE,   /* a near-equal hit, for the primary record's XA tag */
} PlacementKind;

typedef struct {
    uint32_t contig;
    int32_t position; /* of the first aligned base in the contig, from 0 */
    uint32_t cigar;   /* index of the first operation; in the reference's direction, with soft clips */
    uint16_t cigar_length;
    uint16_t edits;           /* gap bases, and aligned bases that differ or are ambiguous on either side */
    int16_t score;            /* AS */
    int16_t suboptimal_score; /* XS; 0 with none */
    uint8_t mapq;
    uint8_t kind; /* a PlacementKind */
    bool reverse;
    uint8_t conversion; /* a Conversion, as the forward strand shows it; converted bases are not among the edits */
} Placement;

/* Whether every aligned base is the reference's own letter. */
HOST_DEVICE bool is_exact(const Placement *placement) {
    return placement->edits == 0 && placement->conversion == CONVERSION_NONE;
}

/* The reference bases that it covers. `cigars` is the list that it points into. */
HOST_DEVICE int32_t placement_span(const Placement *placement, const uint32_t *cigars) {
    uint32_t span = 0;
    for (uint32_t i = placement->cigar; i < placement->cigar + placement->cigar_length; i++)
        span += spans_reference(cigar_kind(cigars[i])) ? (uint32_t)cigar_count(cigars[i]) : 0;
    return (int32_t)span;
}

/* The aligned 5' end, between which and the mate's an insert is measured. */
HOST_DEVICE int32_t placement_five_prime(const Placement *placement, const uint32_t *cigars) {
    return placement->position + (placement->reverse ? placement_span(placement, cigars) : 0);
}

/* How two mates on one contig lie. */
typedef struct {
    Orientation orientation;
    int64_t insert;
} PairShape;

/* From each mate's 5' end and strand. */
HOST_DEVICE PairShape shape_of_ends(int32_t first, bool first_is_reverse, int32_t second, bool second_is_reverse) {
    int64_t ahead = (int64_t)second - first;
    PairShape shape = {(first_is_reverse ? -ahead : ahead) > 0 ? ORIENTATION_FR : ORIENTATION_RF, distance(ahead, 0)};
    if (first_is_reverse == second_is_reverse)
        shape.orientation = ORIENTATION_FF;
    return shape;
}

HOST_DEVICE PairShape pair_shape(const Placement *first, const Placement *second, const uint32_t *cigars) {
    return shape_of_ends(placement_five_prime(first, cigars), first->reverse, placement_five_prime(second, cigars),
                         second->reverse);
}

/* Why a read's 3' end was left out of the search. */
typedef enum {
    TAIL_NONE,
    TAIL_POLY_G,
    TAIL_ADAPTER,      /* by its sequence */
    TAIL_OVERHANG,     /* it lies past the mate's start: an unknown adapter, unless it fits the genome */
    TAIL_READ_THROUGH, /* both */
} TailKind;

/* The value of the tag ZT. */
HOST_DEVICE const char *tail_name(TailKind tail) {
    return tail == TAIL_POLY_G ? "polyG" : "adapter";
}

/* A read's placements are in the order of their kinds. An unmapped read has none. */
typedef struct {
    uint32_t first;
    uint16_t count;
    bool proper;          /* both mates' primary placements fit the insert model */
    uint8_t tail;         /* a TailKind */
    uint16_t tail_length; /* the read's last bases that were trimmed or given a fixed clip, also when it is unmapped */
} ReadResult;

/* Borrows its arrays. `reads` is parallel to the batch's. */
typedef struct {
    const ReadResult *reads;
    const Placement *placements;
    const uint32_t *cigars;
    uint32_t placement_count, operation_count;
} BatchResults;

/* NULL when the read is unmapped. */
HOST_DEVICE const Placement *primary_of(const BatchResults *results, uint32_t read) {
    return results->reads[read].count ? &results->placements[results->reads[read].first] : NULL;
}
