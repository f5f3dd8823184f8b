/* What is trimmed from reads before they are aligned. reads/trim.h does it. */
#pragma once
#include "batch/adapters.h"

enum { MAX_FIXED_CLIP = UINT8_MAX };

enum { SHORT_FRAGMENT_BITS = 12 }; /* past the genome's size: one foreign fragment in 4,000 then matches by chance */

/* Each pair of numbers is for read 1 and single reads, and for read 2. */
typedef struct {
    AdapterList adapters;      /* none when no tails are sought */
    bool has_common_adapters;  /* which are long enough to be found by a few of a read's words */
    bool maps_short_fragments; /* below -T, which is then the default */
    bool is_rrbs;              /* the bases that end repair filled in are clipped */
    int clip_5p[2], clip_3p[2];
    int removed[2]; /* the bases that a read structure has taken off the 5' end, and that the mate may still read */
} Trimming;

HOST_DEVICE bool has_fixed_clips(const Trimming *trimming) {
    return trimming->is_rrbs ||
           (trimming->clip_5p[0] | trimming->clip_5p[1] | trimming->clip_3p[0] | trimming->clip_3p[1]) != 0;
}

/* Of a read's trimmed bases, those next to the rest that are poly-A: at its 5' end, and at its 3' end. */
typedef struct {
    uint8_t bases[2];
} PolyA;

/* What is left of a read to align: its bases from `head` up to `end`. */
typedef struct {
    uint16_t end;
    uint8_t head;
    uint8_t tail; /* a TailKind */
    PolyA poly_a;
} ReadCut;

enum { ADAPTER_TABLE_WORDS = (1 << 2 * ADAPTER_PIECE) / 64 };

/* A batch's, on its device. */
typedef struct {
    uint64_t *adapter_table;    /* see reads/adapter_table.h */
    uint32_t *doubtful, *count; /* the first reads of the fragments that need a closer look, in no order */
} TrimList;
