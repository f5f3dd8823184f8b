/* A FASTA file, read whole and checked. */
#pragma once
#include "index/index.h"
#include "support/buffer.h"
#include "support/pages.h"

enum { MAX_CONTIG_NAME = 1000 }; /* far past any real name, and stops a file that is not FASTA early */

/* Zeroed, it is empty. */
typedef struct {
    const char *path;
    Pages letters;  /* in upper case, at the Reference's positions; the margins hold nothing */
    int64_t end;    /* of the last contig */
    Buffer contigs; /* of Contig */
    Buffer names;   /* each ends with a NUL */
} Fasta;

/* Call fasta_free even after a failure. */
MUST_CHECK bool fasta_read(Fasta *fasta, const IndexBuildOptions *options, Error *error);
void fasta_free(Fasta *fasta);

/* The names, each ending with a NUL, in strcmp's order. The caller frees the array, which points into `names`. */
MUST_CHECK const char **sort_names(const char *names, size_t count, Error *error);
