/* The index's sections of haplotypes, while they are built. */
#pragma once
#include "index/haplotypes.h"
#include "support/buffer.h"
#include "support/pages.h"

/* Zeroed, it is empty. */
typedef struct {
    Pages windows;     /* of uint32_t */
    Buffer alleles;    /* of Allele; the first is in no window */
    Buffer bases;      /* of BaseWord, with one more after the end for bases_from */
    Buffer insertions; /* of LongInsertion */
    uint64_t base_count, haplotype_count;
} HaplotypeTables;
