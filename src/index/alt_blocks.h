/* The ALT contigs' alignments to the primary assembly, from the SAM records of a .alt file. */
#pragma once
#include <stdio.h>

#include "index/index.h"
#include "support/buffer.h"

/* Fills `blocks` with AltBlock, in order. The index's ALT contigs have been marked. */
MUST_CHECK bool read_alt_blocks(FILE *file, const char *path, const Index *index, Buffer *blocks, Error *error);
