/* The output's header. */
#pragma once
#include <string.h>

#include "output/output.h"

/* Appends SAM's text; for BAM, with the binary framing and list of contigs around it. */
MUST_CHECK bool append_header(const OutputOptions *options, const Index *index, const char *given, Buffer *out,
                              Error *error);

/* SAM's text, whatever the format. */
MUST_CHECK bool append_header_lines(const OutputOptions *options, const Index *index, const char *given, Buffer *out,
                                    Error *error);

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
