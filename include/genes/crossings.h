/* Where reads cross introns, and the sum of that for each junction. */
#pragma once
#include "genes/places.h"
#include "support/buffer.h"

/* What some fragments show of one junction. A fragment counts once, even when both mates cross it. */
typedef struct {
    int64_t start;
    uint64_t offsets; /* a bit for each count of a read's bases before it, modulo 64; duplicates set one */
    int32_t length;
    uint32_t unique, multiple; /* fragments with one place, and with several */
    uint32_t lost;             /* of the second kind, those that have fewer edits at their primary place */
    uint16_t overhang;         /* the most bases in the shorter of the two exons beside it */
    uint16_t flank;            /* the same, counting a read's further exons too */
    uint16_t fewest_edits;     /* in a read that crosses it */
    uint8_t best_mapq;
    bool is_located; /* a read that crosses it has no other place with an intron */
} Crossings;

/* Appends Crossings for each junction in any of the fragment's placements. */
MUST_CHECK bool list_crossings(PlacedFragment fragment, const Reference *reference, Buffer *list, Error *error);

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
