/* htslib takes a CRAM's reference only from an indexed FASTA file, so the index's letters are copied to a temporary
 * one. */
#pragma once
#include <limits.h>

#include "index/index.h"

/* Zeroed, there is none. It must not move while it exists. */
typedef struct {
    char folder[PATH_MAX - 16], fasta[PATH_MAX], fasta_index[PATH_MAX];
} CramReference;

/* Writes under `parent`. Call cram_reference_remove even after a failure. */
MUST_CHECK bool cram_reference_write(CramReference *copy, const Index *index, const char *parent, Error *error);
void cram_reference_remove(CramReference *copy);
