/* Splits a table in text into rows of cells, as spreadsheets save it and as people type it. */
#pragma once
#include "support/buffer.h"

/* Zeroed, it is empty. It is reused from row to row. */
typedef struct {
    Buffer text;    /* the cells, each with its NUL */
    Buffer offsets; /* a size_t for each */
    int count;      /* without the empty cells at the end, which spreadsheets add */
    int breaks;     /* line breaks inside quotes */
} TableRow;

/* The separator that Excel's line "sep=;" names, or 0 for any other line. */
char named_separator(const char *line);

/* The commonest of tab, semicolon and comma outside the line's quotes. */
char usual_separator(const char *line);

/* Takes the row at `*cursor`, and moves on to the next line's start or the text's end. Cells lose their quotes and the
 * blanks around them. After a failure, `row` has the cells before the faulty one. */
MUST_CHECK bool table_row_take(const char **cursor, char separator, TableRow *row, Error *error);

/* Empty for a column that the row doesn't have, and for -1. */
const char *cell_at(const TableRow *row, int column);
void table_row_free(TableRow *row);
