/* --unaligned may replace a file only if the new one begins with all of it, as on a rerun. Raw reads and unaligned
 * reads look alike, so the two are compared while the new one is written. */
#pragma once
#include "support/buffer.h"

typedef struct ReplacedReads ReplacedReads;

/* Borrows `path`. With `is_bgzf`, the new file's bytes come as whole BGZF blocks. The caller owns the result. */
MUST_CHECK ReplacedReads *replaced_reads_open(const char *path, bool is_bgzf, int threads, Error *error);

/* Takes the new file's next bytes, and fails at the first difference. Like the other two, accepts NULL. */
MUST_CHECK bool replaced_reads_compare(ReplacedReads *old, const Buffer *bytes, Error *error);

/* Fails if the old file goes on. */
MUST_CHECK bool replaced_reads_finish(ReplacedReads *old, Error *error);
void replaced_reads_free(ReplacedReads *old);
