/* A container's tags. Each name and type has a column of values. A record gives the number of its "tag line", which is
 * the list of its tags' names and types, in a dictionary. */
#pragma once
#include "column.h"
#include "read_group_numbers.h"

enum { MAX_IMPLIED_DIFFERENCES = 1024, TAG_TEXT_END = '\t' };

/* The NM and MD that a reader would work out from a record's features. A tag that says the same is left out. */
typedef struct {
    bool are_known;
    int distance;
    size_t differences_size;                        /* with the NUL */
    char differences[MAX_IMPLIED_DIFFERENCES + 64]; /* with room for a last number, and put.h's slack */
} ImpliedTags;

/* Values are as in BAM. TAG_TEXT_END follows a text, and an array's size in bytes comes before it. */
typedef struct {
    int32_t key; /* the name and the type, the first letter highest */
    Column values;
} TagColumn;

/* Zeroed, it is empty. */
typedef struct {
    Buffer columns; /* of TagColumn; those past `count` only keep their memory */
    int count;
    Column dictionary; /* the tag lines, each with a NUL */
    int32_t lines;
    Buffer tree;              /* finds a record's line, a tag at a time */
    NumberedGroup last_group; /* which the next record nearly always has too */
} TagColumns;

static inline TagColumn *tag_column(const TagColumns *tags, int number) {
    return (TagColumn *)tags->columns.data + number;
}

/* Sets `*line`, and `*read_group` if the record has one with a number. */
MUST_CHECK bool add_tags(TagColumns *tags, const char *record, const ImpliedTags *implied,
                         const ReadGroupNumbers *read_groups, int32_t *read_group, int32_t *line, Error *error);

/* Whether there was memory for everything. */
MUST_CHECK bool tag_columns_check(const TagColumns *tags, Error *error);
void tag_columns_clear(TagColumns *tags);
void tag_columns_free(TagColumns *tags);
