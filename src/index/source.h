/* Tells whether the FASTA beside an index is still the one that was indexed. */
#pragma once
#include <sys/types.h>

#include "index/file.h"

/* Sets the header's `fasta_bytes` and `fasta_checksum`. */
MUST_CHECK bool source_record(IndexHeader *header, const char *fasta_path, int threads, Error *error);

/* Fails only when a FASTA is there, and its bytes have changed. */
MUST_CHECK bool source_check(const IndexFile *file, int threads, Error *error);

/* pread that stops short only at the end of the file. */
ssize_t read_at(int descriptor, void *bytes, size_t count, uint64_t offset);
