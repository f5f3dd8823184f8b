/* htslib takes a CRAM's reference only from a file, so the index's letters are copied to a temporary one. It has a
 * FASTA's index, which tells htslib where each contig's letters are, and so needs no names or line ends itself. */
#pragma once
#include <limits.h>

#include "index/index.h"

/* Zeroed, there is none. It must not move while it exists. */
typedef struct {
    char folder[PATH_MAX - 16], fasta[PATH_MAX], fasta_index[PATH_MAX];
    const Index *index;
    const char *parent;
} CramReference;

/* Makes the files under `parent`, without the letters, and sees that there is room for those. Borrows the index and the
 * path. Call cram_reference_remove even after a failure. */
MUST_CHECK bool cram_reference_create(CramReference *copy, const Index *index, const char *parent, Error *error);

/* Writes the letters. htslib reads ahead, so it mustn't open the file before. */
MUST_CHECK bool cram_reference_fill(const CramReference *copy, int threads, Error *error);

/* Both of those. */
MUST_CHECK bool cram_reference_write(CramReference *copy, const Index *index, const char *parent, Error *error);
void cram_reference_remove(CramReference *copy);
