/* Where reads cross introns, and the sum of that for each junction. */
#pragma once
#include "batch/placement.h"
#include "batch/reads.h"
#include "genes/junctions.h"

/* What some fragments show of one junction. A fragment counts once, even when both mates cross it. */
typedef struct {
    int64_t start;
    int32_t length;
    uint32_t unique, multiple; /* fragments with one place, and with several */
    uint16_t overhang;         /* the most bases in the shorter of the two exons beside it */
    uint16_t flank;            /* the same, counting a read's further exons too */
    uint64_t offsets;          /* a bit for each count of a read's bases before it, modulo 64; duplicates set one */
    uint16_t fewest_edits;     /* in a read that crosses it */
    uint8_t best_mapq;
} Crossings;

/* Whether the read has secondary places. */
static inline bool has_several_places(const BatchResults *results, uint32_t read) {
    const ReadResult *result = &results->reads[read];
    return result->count > 1 && results->placements[result->first + result->count - 1].kind >= PLACEMENT_SECONDARY;
}

/* Appends Crossings for each junction of the fragment that has `reads` reads from `first` on, unless `known` has it. */
MUST_CHECK bool list_crossings(const BatchResults *results, uint32_t first, uint32_t reads, const Reference *reference,
                               const JunctionTable *known, Buffer *list, Error *error);

/* Zeroed, it is empty and has no limit. */
typedef struct {
    Crossings *slots; /* a hash table; a free slot has no length */
    size_t count, slot_count;
    /* When it has so many junctions, the rarer half go. The result then depends on the order of the crossings. */
    size_t limit;
} JunctionTally;

MUST_CHECK bool junction_tally_add(JunctionTally *tally, const Buffer *list, Error *error);

/* Puts the junctions in the first `count` slots, by start and then length. Nothing can be added after that. */
void junction_tally_sort(JunctionTally *tally);
void junction_tally_free(JunctionTally *tally);
