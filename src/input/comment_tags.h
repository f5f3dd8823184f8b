/* Turns the comment after a read's name into SAM tags. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    bool with_read_group;
    bool bisulfite;   /* the strand tags are written, and so not copied */
    bool mate_scores; /* and so is ms */
} TagRules;

/*
 * Writes the comment's valid tags, each after a tab, and returns their length. `comment` starts at the blank after the
 * name, and `tags` needs no more room than its length. Tags that the aligner writes, and repeats, are left out.
 */
size_t comment_to_tags(const char *comment, size_t length, TagRules rules, char *tags);

/* The same for tags that are known to be valid, and each stand after a tab. */
size_t copy_tags(const char *source, size_t length, TagRules rules, char *tags);
