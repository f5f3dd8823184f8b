/* Turns the comment after a read's name into SAM tags. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "batch/tag_list.h"

/* False for a tag that the run writes itself. `groups` are those of batch/tag_list.h beyond the usual one. */
bool tag_may_be_copied(const char name[2], unsigned groups);

/*
 * Writes the comment's valid tags, each after a tab, and returns their length. `comment` starts at the blank after the
 * name, and `tags` needs no more room than its length. Tags that the aligner writes, and repeats, are left out.
 * `*failed_filter` is whether Illumina's comment says that the read failed the instrument's filter.
 */
size_t comment_to_tags(const char *comment, size_t length, unsigned groups, char *tags, bool *failed_filter);
