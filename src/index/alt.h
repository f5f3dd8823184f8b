/* The list of ALT contigs, in bwa's format: the first column of each line that doesn't start with '@'. */
#pragma once
#include "index/index.h"
#include "support/buffer.h"

/* Sets `is_alt` from `<fasta>.alt` beside the index, when there is one. */
MUST_CHECK bool mark_alt_contigs(const char *index_path, Contig *contigs, const char *const *names, uint32_t count,
                                 Error *error);

/* Fills `blocks` with AltBlock, from the same file. */
MUST_CHECK bool read_alt_alignments(const Index *index, Buffer *blocks, Error *error);
