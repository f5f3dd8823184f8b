/* The tags of a BAM record that its read takes along. */
#pragma once
#include "support/buffer.h"

/* Replaces `text` with SAM fields, each after a tab. With `is_aligned`, those that an alignment gave are left out, and
 * `*original_qualities` is set to the text of OQ, if there is one. A failure describes the problem but not its place.
 */
MUST_CHECK bool format_read_tags(const char *record, bool is_aligned, Buffer *text, const char **original_qualities,
                                 Error *error);
