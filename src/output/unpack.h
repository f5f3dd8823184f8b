/* A BAM record in the form that htslib's writers take. */
#pragma once
#include <htslib/sam.h>

#include "support/buffer.h"

/* `unpacked` borrows `data`, whose contents are replaced. */
MUST_CHECK bool unpack_record(const char *record, Buffer *data, bam1_t *unpacked, Error *error);
