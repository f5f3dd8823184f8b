/* A FASTA's letters as the index holds them: bit planes, the rare letters beside them, and each contig's MD5. */
#pragma once
#include "fasta.h"
#include "index/file.h"

/* Zeroed, it is empty. */
typedef struct {
    Pages words; /* of BaseWord, with one more after the end for bases_from */
    int64_t length;
    Buffer runs; /* of LetterRun, in order */
    uint8_t *digests;
} Genome;

/* The Reference's length, when its last contig ends at `end`. */
static inline int64_t length_with_margin(int64_t end) {
    return (end + REFERENCE_MARGIN + 63) / 64 * 64;
}

/* Eight letters from eight bases, whose two bits are given a byte apart. */
static inline uint64_t spell_bases(uint64_t low, uint64_t high) {
    return 'A' * UINT64_C(0x0101010101010101) + ('C' - 'A') * low + ('G' - 'A') * high +
           ('T' + 'A' - 'C' - 'G') * (low & high);
}

/* Turns the FASTA's U into T on the way. Call genome_free even after a failure. */
MUST_CHECK bool genome_pack(Genome *genome, Fasta *fasta, int threads, Error *error);
void genome_free(Genome *genome);
