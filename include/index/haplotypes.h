/* Other versions of the reference: a panel's haplotypes, as lists of alleles, and the ALT contigs' alignments.
 *
 * Each contig is cut into steps. A step's window reaches further on both sides, and lists the distinct haplotypes that
 * the panel has there. Only long insertions are in the FM-index, in one contig after the FASTA's, which no record
 * names.
 */
#pragma once
#include "index/reference.h"

enum {
    WINDOW_STEP = 256,
    WINDOW_REACH = 128,        /* so a window holds any read of 256 bases whose middle lies in its step */
    MAX_ALLELE_LENGTH = 10000, /* an alignment's span has 16 bits */
    LONG_INSERTION = 50,       /* a read has too little beside a longer one to be sure of a seed in the reference */
};

/* A SNP, an insertion or a deletion. A haplotype's are in order, and don't overlap. */
typedef struct {
    uint32_t bases;     /* where a SNP's or an insertion's are in Haplotypes.bases */
    int16_t offset;     /* from the step's start: of the first base replaced, or the one after an insertion */
    int16_t change;     /* of the length: 0 for a SNP */
    uint16_t following; /* alleles of the same haplotype */
    uint8_t rarity;     /* -log2 of its frequency, in eighths of a bit */
    uint8_t ends_window;
} Allele;

/* A long insertion's copy in the last contig. */
typedef struct {
    int64_t start;
    int64_t position; /* of the reference's base after it */
    int32_t length;
    uint32_t contig; /* of that base */
} LongInsertion;

/* A stretch of an ALT contig that aligns to the primary assembly without gaps. */
typedef struct {
    int64_t start;
    int64_t shift; /* a position plus this is the primary assembly's; if `reverse`, it is -1 minus that */
    int32_t length;
    uint32_t contig; /* of the primary assembly */
    uint32_t line;   /* of the .alt file: the blocks of one alignment share it */
    bool reverse;
} AltBlock;

/* Borrows its arrays, which are in host or in device memory. Zeroed, it has nothing. */
typedef struct {
    const uint32_t *windows; /* each one's first allele, or 0 for none; NULL without a panel */
    const Allele *alleles;
    const BaseWord *bases;           /* A, C, G and T, then the inserted ones */
    const LongInsertion *insertions; /* in the order of their starts, */
    const AltBlock *alt_blocks;      /* as these are */
    uint32_t insertion_count, alt_block_count;
} Haplotypes;

HOST_DEVICE bool has_haplotypes(const Haplotypes *haplotypes) {
    return haplotypes->windows || haplotypes->alt_block_count > 0;
}

/* Two contigs that meet within a step have a window each. */
HOST_DEVICE int64_t window_number(int64_t position, uint32_t contig) {
    return position / WINDOW_STEP + contig;
}

/* The bases that a haplotype has in the allele, and those of the reference that it replaces. */
HOST_DEVICE int own_bases(int change) {
    return change == 0 ? 1 : max_int(0, change);
}

HOST_DEVICE int replaced_bases(int change) {
    return own_bases(change) - change;
}
