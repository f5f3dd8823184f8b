/* Turns the comment after a read's name into SAM tags. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    bool with_read_group;
    bool bisulfite;   /* the strand tags are written, and so not copied */
    bool mate_scores; /* and so is ms */
} TagRules;

/* False for a tag that the aligner writes itself. */
bool tag_may_be_copied(const char name[2], TagRules rules);

/*
 * Writes the comment's valid tags, each after a tab, and returns their length. `comment` starts at the blank after the
 * name, and `tags` needs no more room than its length. Tags that the aligner writes, and repeats, are left out.
 * `*failed_filter` is whether Illumina's comment says that the read failed the instrument's filter.
 */
size_t comment_to_tags(const char *comment, size_t length, TagRules rules, char *tags, bool *failed_filter);
