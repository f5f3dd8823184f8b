/* htslib takes the reference of a CRAM that it reads only from a file, so the index's letters are copied to a temporary
 * one. It has a FASTA's index, which tells htslib where each contig's letters are, and so needs no names or line ends
 * itself. */
#pragma once
#include <limits.h>

#include "index/index.h"

/* Zeroed, there is none. It must not move while it exists. */
typedef struct {
    char folder[PATH_MAX - 16], fasta[PATH_MAX], fasta_index[PATH_MAX];
    const Index *index;
    const char *parent;
} CramReference;

/* Makes the files under `parent`. Borrows the index and the path. Call cram_reference_remove even after a failure. */
MUST_CHECK bool cram_reference_write(CramReference *copy, const Index *index, const char *parent, Error *error);
void cram_reference_remove(CramReference *copy);
