/* The header lines that the user gives: read groups, and those of -H. */
#pragma once
#include <string.h>

#include "support/buffer.h"

/* Zeroed, there is none. */
typedef struct {
    char *line; /* for the header, with real tabs and no newline */
    char *id;
} ReadGroup;

/* `text` is an @RG line whose tabs are real or written as \t. Call read_group_free even after a failure. */
MUST_CHECK bool read_group_parse(const char *text, ReadGroup *group, Error *error);
void read_group_free(ReadGroup *group);

/* Checks a header line, and appends it with a newline, and a NUL past the size. With `is_escaped`, \t is a tab. */
MUST_CHECK bool header_lines_add(Buffer *lines, const char *text, size_t length, bool is_escaped, Error *error);

/* Refuses an ID that two @RG lines or two @PG lines share. */
MUST_CHECK bool header_lines_check(const char *lines, Error *error);

static inline bool is_line_of(const char *line, const char type[2]) {
    return line[0] == '@' && line[1] == type[0] && line[2] == type[1] && line[3] == '\t';
}

/* Every given line ends in a newline. */
static inline const char *next_line(const char *line) {
    return strchr(line, '\n') + 1;
}

/* Borrows its line's text. Empty when the line lacks the tag. */
typedef struct {
    const char *text;
    int length;
} HeaderField;

HeaderField header_field(const char *line, const char *tag);
