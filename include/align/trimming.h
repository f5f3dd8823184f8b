/* What is trimmed from reads before they are aligned. reads/trim.h does it. */
#pragma once
#include "support/portable.h"

enum { MAX_ADAPTERS = 6, MIN_ADAPTER_LENGTH = 8, MAX_ADAPTER_LENGTH = 32 };

enum { SHORT_FRAGMENT_BITS = 12 }; /* past the genome's size: one foreign fragment in 4,000 then matches by chance */

/* What is left of a read to align: its bases from `head` up to `end`. */
typedef struct {
    uint16_t end;
    uint8_t head;
    uint8_t tail; /* a TailKind */
} ReadCut;

/* An adapter's first bases, packed as a read's are. */
typedef struct {
    uint32_t low, high;
    int length;
} Adapter;

typedef struct {
    int adapter_count;     /* 0 when nothing is trimmed */
    int min_adapter_bases; /* that are taken for an adapter at a read's very end, with no mate to show it */
    Adapter adapters[MAX_ADAPTERS];
    bool maps_short_fragments;  /* below -T */
    bool is_rrbs;               /* the bases that end repair filled in are clipped */
    int clip_5p[2], clip_3p[2]; /* of read 1 and single reads, and of read 2 */
} Trimming;

/* One number for all that the trimming does. */
HOST_DEVICE int64_t trimming_checksum(const Trimming *trimming) {
    uint64_t sum = (uint64_t)trimming->min_adapter_bases;
    for (const Adapter *adapter = trimming->adapters; adapter < trimming->adapters + trimming->adapter_count; adapter++)
        sum = mix64(mix64(sum + (uint64_t)adapter->length) + ((uint64_t)adapter->high << 32 | adapter->low));
    return (int64_t)(sum >> 1);
}
