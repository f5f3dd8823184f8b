/* The ALT contigs' alignments to the primary assembly, from the SAM records of a .alt file. */
#pragma once
#include <stdio.h>

#include "index/reference.h"
#include "support/buffer.h"

/* Fills `blocks` with AltBlock, in order. The reference's ALT contigs have been marked. */
MUST_CHECK bool read_alt_blocks(FILE *file, const char *path, const Reference *reference, const char *const *names,
                                Buffer *blocks, Error *error);
