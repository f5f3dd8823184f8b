/* The FASTA file that a CRAM file is decoded with. */
#pragma once
#include <htslib/sam.h>
#include <limits.h>

#include "support/error.h"

/* Gives an absolute path, which htslib can't take for a URL. */
MUST_CHECK bool cram_fasta_locate(const char *fasta, char path[PATH_MAX], Error *error);

/* Refuses a file that lacks one of the header's contigs, or has other bases for it: htslib would not always notice, and
 * would then give wrong reads. Writes the FASTA's .fai if there is none. `name` is the CRAM file's. */
MUST_CHECK bool cram_fasta_check(const char *path, sam_hdr_t *header, const char *name, int threads, Error *error);
