/* The list of ALT contigs, in bwa's format: the first column of each line that doesn't start with '@'. */
#pragma once
#include "index/reference.h"
#include "support/buffer.h"

/* Sets `is_alt` from `<fasta>.alt` beside the index, when there is one. */
MUST_CHECK bool mark_alt_contigs(const char *index_path, Contig *contigs, const char *const *names, uint32_t count,
                                 Error *error);

/* Fills `blocks` with AltBlock, from the same file. `names` are those of the reference's contigs. */
MUST_CHECK bool read_alt_alignments(const char *index_path, const Reference *reference, const char *const *names,
                                    Buffer *blocks, Error *error);
