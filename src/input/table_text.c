#include "table_text.h"

#include <ctype.h>
#include <string.h>

#include "support/starts_with.h"

#define NO_BREAK_SPACE "\xc2\xa0" /* comes with text that is pasted from a page */

char named_separator(const char *line) {
    line += *line == '"';
    if (strncasecmp(line, "sep=", strlen("sep=")) != 0)
        return 0;
    line += strlen("sep=");
    const char padding[] = {*line, '"', ' ', '\0'};
    bool is_separator = *line == '\t' || (ispunct((unsigned char)*line) && *line != '"');
    return (char)(is_separator && strspn(line, padding) == strcspn(line, "\n") ? *line : 0);
}

char usual_separator(const char *line) {
    size_t tabs = 0, semicolons = 0, commas = 0;
    for (bool is_quoted = false; *line && *line != '\n'; line++) {
        is_quoted ^= *line == '"';
        tabs += !is_quoted && *line == '\t';
        semicolons += !is_quoted && *line == ';';
        commas += !is_quoted && *line == ',';
    }
    return (char)(commas >= tabs && commas >= semicolons ? ',' : tabs >= semicolons ? '\t' : ';');
}

static size_t blank_length(const char *text, char separator) {
    if (starts_with(text, NO_BREAK_SPACE))
        return strlen(NO_BREAK_SPACE);
    return *text != separator && (*text == ' ' || *text == '\t');
}

static const char *skip_blanks(const char *text, char separator) {
    while (blank_length(text, separator))
        text += blank_length(text, separator);
    return text;
}

/* NULL when there is none. */
static const char *closing_quote(const char *text) {
    while ((text = strchr(text, '"')) && text[1] == '"')
        text += 2;
    return text;
}

static bool add_cell(TableRow *row, const char *in, const char *end, bool is_quoted, Error *error) {
    if (!buffer_append(&row->offsets, &row->text.size, sizeof row->text.size, error) ||
        !buffer_reserve(&row->text, (size_t)(end - in) + 1, error))
        return false;
    char *cell = row->text.data + row->text.size, *out = cell, *filled = cell;
    while (in < end) {
        size_t blank = blank_length(in, 0) + (*in == '\n'), length = blank ? blank : 1;
        if (!blank || out > cell)
            out = mempcpy(out, in, length);
        if (!blank)
            filled = out;
        row->breaks += *in == '\n';
        in += length + (is_quoted && *in == '"');
    }
    *filled = '\0';
    row->text.size += (size_t)(filled - cell) + 1;
    if (filled > cell)
        row->count = (int)(row->offsets.size / sizeof(size_t));
    return true;
}

/* Leaves `*cursor` at the separator, the line break or the NUL that follows. */
static bool take_cell(const char **cursor, char separator, TableRow *row, Error *error) {
    const char stops[] = {separator, '\n', '\0'}, *start = skip_blanks(*cursor, separator);
    if (*start != '"') {
        *cursor = start + strcspn(start, stops);
        return add_cell(row, start, *cursor, false, error);
    }
    const char *end = closing_quote(++start);
    if (!end)
        return FAIL(error, "a quote is never closed; close it, or double it inside a quoted cell");
    *cursor = skip_blanks(end + 1, separator);
    return strchr(stops, **cursor) ? add_cell(row, start, end, true, error)
                                   : FAIL(error, "text follows a closing quote; quote the whole cell");
}

bool table_row_take(const char **cursor, char separator, TableRow *row, Error *error) {
    row->text.size = row->offsets.size = 0;
    row->count = row->breaks = 0;
    for (;;) {
        if (!take_cell(cursor, separator, row, error))
            return false;
        char stop = **cursor;
        *cursor += stop != '\0';
        if (stop != separator)
            return true;
    }
}

const char *cell_at(const TableRow *row, int column) {
    return column >= 0 && column < row->count ? row->text.data + ((const size_t *)row->offsets.data)[column] : "";
}

void table_row_free(TableRow *row) {
    buffer_free(&row->text);
    buffer_free(&row->offsets);
}
