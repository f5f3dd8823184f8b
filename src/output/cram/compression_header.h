/* How a container stores each column, and the header that tells a reader so. A column has an "external" block of its
 * own, unless it is empty or all its numbers are the same. */
#pragma once
#include "block_codecs.h"
#include "columns.h"

/* The series, and then the tags. */
static inline int column_count(const Columns *columns) {
    return SERIES_COUNT + columns->tags.count;
}

typedef struct {
    const Buffer *bytes; /* NULL if it has no block */
    int32_t id;
    Codec codec;
} ColumnBlock;

ColumnBlock column_block(const Columns *columns, int number);

void add_compression_header(Column *out, const Columns *columns);
