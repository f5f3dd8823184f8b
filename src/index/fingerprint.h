/* Tells whether the FASTA beside an index is still the one that was indexed. */
#pragma once
#include "index/file.h"

/* Sets the header's `fasta_bytes` and `fasta_checksum`. */
MUST_CHECK bool fingerprint_record(IndexHeader *header, const char *fasta_path, int threads, Error *error);

/* Fails only when a FASTA is there, and its bytes have changed. */
MUST_CHECK bool fingerprint_check(const IndexFile *file, int threads, Error *error);
