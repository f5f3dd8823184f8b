/* A FASTA's letters as the index holds them: bit planes, the rare letters beside them, and each contig's MD5. */
#pragma once
#include "fasta.h"
#include "index/file.h"
#include "letters.h"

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

/* Turns the FASTA's U into T on the way. Call genome_free even after a failure. */
MUST_CHECK bool genome_pack(Genome *genome, Fasta *fasta, int threads, Error *error);

/* After genome_pack. */
MUST_CHECK bool genome_digest(Genome *genome, const Fasta *fasta, int threads, Error *error);
void genome_free(Genome *genome);
