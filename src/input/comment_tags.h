/* Turns the comment after a read's name into SAM tags. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/*
 * Writes the comment's valid tags, each after a tab, and returns their length. `comment` starts at the blank after the
 * name, and `tags` needs no more room than its length. Tags that the aligner writes, and repeats, are left out.
 */
size_t comment_to_tags(const char *comment, size_t length, bool bisulfite, char *tags);
