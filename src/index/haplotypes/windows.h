/* From a contig's variants, in order, to the distinct haplotypes of each window. Only one window's are kept. */
#pragma once
#include "tables.h"

/* A SNP, an insertion or a deletion of the panel. The fields are Allele's. */
typedef struct {
    int64_t position;
    uint32_t bases;
    int16_t change;
    uint8_t rarity;
    bool is_listed; /* in the window that is being made */
    uint64_t carriers[];
} Variant;

/* The owner sets the first four, and zeroes the rest. */
typedef struct {
    HaplotypeTables *tables;
    size_t haplotypes;  /* the panel's; each has a bit among a variant's carriers */
    int least_carriers; /* of a haplotype that is kept */
    uint32_t contig;
    int64_t step;    /* the start of the next window's */
    Buffer variants; /* of Variant, in order: those that a window still needs */
    Buffer groups;
} WindowMaker;

static inline size_t carrier_words(const WindowMaker *maker) {
    return (maker->haplotypes + 63) / 64;
}

MUST_CHECK bool windows_add(WindowMaker *maker, const Variant *variant, const uint64_t *carriers, Error *error);

/* Makes the windows that end by `position`, before which no further variant may lie. */
MUST_CHECK bool windows_advance(WindowMaker *maker, const Contig *contig, int64_t position, Error *error);

void windows_free(WindowMaker *maker);
