/* The tags of a BAM record that its read takes along. */
#pragma once
#include "comment_tags.h"
#include "support/buffer.h"

/* Appends SAM fields, each after a tab. With `is_aligned`, those that an alignment gave are left out, and
 * `*original_qualities` is set to the text of OQ, if there is one. May read FIELD_SLACK bytes past the record. A
 * failure describes the problem but not its place. */
MUST_CHECK bool append_read_tags(const char *record, bool is_aligned, unsigned groups, Buffer *text,
                                 const char **original_qualities, Error *error);
