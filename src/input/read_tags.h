/* Keeps a read's tags in step with its bases. */
#pragma once
#include "batch/base_tags.h"
#include "batch/reads.h"
#include "input/umi_source.h"

/* Fits the read's per-base tags to that range of its bases. They lie in `text`, which may grow. */
MUST_CHECK bool fit_read_tags(Buffer *text, Read *read, BaseRange range, Error *error);

/* As tag_with_umi, and per-base tags lose the values of the bases that the reads lose. */
MUST_CHECK bool take_umi(const UmiSource *source, Buffer *text, Read *reads, int count, const Read *umi_read,
                         Error *error);
