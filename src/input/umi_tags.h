/* Puts a fragment's UMI into its reads' tags. */
#pragma once
#include "batch/reads.h"
#include "input/umi_source.h"

/* `reads` are a single read or two mates, and `umi_read` is theirs from the UMIs' own file, if there is one. All lie in
 * `text`, which grows. A failure describes the problem but not its place. */
MUST_CHECK bool tag_with_umi(const UmiSource *source, Buffer *text, Read *reads, int count, const Read *umi_read,
                             Error *error);
