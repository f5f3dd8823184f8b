/* Decodes a regular CRAM 3 file a container to a thread. With htslib's own threads, one of them would still make every
 * BAM record, and all would wait while a contig is loaded. Here each has an htslib file to itself, which loads only the
 * bases under a sorted container. */
#pragma once
#include "cram_handle.h"

/* A descriptor of the same file with an offset of its own, or -1. */
int reopen_source(const Source *source);

/* Publishes the file's records in order. Of several failures, it gives the file's first. */
MUST_CHECK bool decode_containers(const CramDecoding *decoding, int threads, BlockQueue *queue, Error *error);
