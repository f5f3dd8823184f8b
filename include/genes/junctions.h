/* The introns that are known before a read is aligned: the annotation's, and those learned from the input. */
#pragma once
#include "index/reference.h"

enum { MIN_INTRON = 20, DEFAULT_MAX_INTRON = 1000000 };

typedef enum { TRANSCRIPT_UNKNOWN, TRANSCRIPT_FORWARD, TRANSCRIPT_REVERSE } TranscriptStrand;

/* An intron's first and last two bases on the forward strand, numbered as in STAR's SJ.out.tab. */
typedef enum { MOTIF_OTHER, MOTIF_GT_AG, MOTIF_CT_AC, MOTIF_GC_AG, MOTIF_CT_GC, MOTIF_AT_AC, MOTIF_GT_AT } Motif;

typedef struct {
    int64_t start; /* the intron's first base, as a position in the Reference */
    int32_t length;
    uint8_t strand; /* a TranscriptStrand */
    bool is_annotated;
    uint8_t support;        /* the bits of the number of fragments that crossed it in the first pass */
    bool outnumbers_copies; /* of the fragments that tell its gene from a copy, nearly all are the gene's */
} Junction;

enum { JUNCTION_BIN_SHIFT = 12 };

/* Junctions in the order of one of their ends. Borrows its arrays, which are in host or in device memory. */
typedef struct {
    const Junction *items;
    const uint32_t *bins; /* for each bin of the reference, and one more: the first item whose end is not before it */
} JunctionOrder;

/* No junction stands twice. Zeroed, it is empty. */
typedef struct {
    JunctionOrder by_side[2]; /* by start and then length; by start + length and then length */
    uint32_t count;
} JunctionTable;

/* The intron's first base (side 0), or the one after its last. */
HOST_DEVICE int64_t junction_end(const Junction *junction, int side) {
    return junction->start + (side ? junction->length : 0);
}

/* The number of the first junction whose end on that side is at `position` or later, or the table's count. */
HOST_DEVICE uint32_t first_junction_from(const JunctionTable *table, int side, int64_t position) {
    if (table->count == 0)
        return 0;
    const JunctionOrder *order = &table->by_side[side];
    uint32_t first = order->bins[position >> JUNCTION_BIN_SHIFT],
             past = order->bins[(position >> JUNCTION_BIN_SHIFT) + 1];
    while (first < past) {
        uint32_t middle = first + (past - first) / 2;
        if (junction_end(&order->items[middle], side) < position)
            first = middle + 1;
        else
            past = middle;
    }
    return first;
}

/* NULL when the table lacks it. */
HOST_DEVICE const Junction *find_junction(const JunctionTable *table, int64_t start, int length) {
    const Junction *items = table->by_side[0].items;
    for (uint32_t i = first_junction_from(table, 0, start); i < table->count && items[i].start == start; i++)
        if (items[i].length == length)
            return &items[i];
    return NULL;
}

HOST_DEVICE Motif intron_motif(const Reference *reference, int64_t start, int length) {
    const BaseWord *words = reference->words;
    int digits = 1000 * base_at(words, start) + 100 * base_at(words, start + 1) +
                 10 * base_at(words, start + length - 2) + base_at(words, start + length - 1); /* A 0, C 1, G 2, T 3 */
    return digits == 2302   ? MOTIF_GT_AG
           : digits == 1301 ? MOTIF_CT_AC
           : digits == 2102 ? MOTIF_GC_AG
           : digits == 1321 ? MOTIF_CT_GC
           : digits == 301  ? MOTIF_AT_AC
           : digits == 2303 ? MOTIF_GT_AT
                            : MOTIF_OTHER;
}

HOST_DEVICE TranscriptStrand motif_strand(Motif motif) {
    return motif == MOTIF_OTHER ? TRANSCRIPT_UNKNOWN : motif % 2 ? TRANSCRIPT_FORWARD : TRANSCRIPT_REVERSE;
}
