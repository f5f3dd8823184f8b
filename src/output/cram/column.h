/* The bytes of one data series, or of any other part of a container. A record adds a value to each of some twenty
 * columns, so a lack of memory is only noted, and looked for when the column is complete. */
#pragma once
#include <string.h>

#include "itf8.h"
#include "support/buffer.h"

enum { COLUMN_SLACK = 32 }; /* bytes that may be read or scribbled on past the end of one that isn't empty */

/* Zeroed, it is empty. */
typedef struct {
    Buffer bytes;
    bool lacked_memory;
} Column;

bool column_grow(Column *column, size_t count);

/* Whether `count` more bytes fit. */
static inline bool column_has_room(Column *column, size_t count) {
    return __builtin_expect(column->bytes.size + count + COLUMN_SLACK <= column->bytes.capacity, 1) ||
           column_grow(column, count);
}

static inline char *column_end(const Column *column) {
    return column->bytes.data + column->bytes.size;
}

static inline void column_end_at(Column *column, const char *end) {
    column->bytes.size = (size_t)(end - column->bytes.data);
}

static inline void add_byte(Column *column, int byte) {
    if (column_has_room(column, 1))
        column->bytes.data[column->bytes.size++] = (char)byte;
}

static inline void add_number(Column *column, int32_t number) {
    if (column_has_room(column, MAX_ITF8_BYTES))
        column_end_at(column, put_itf8(column_end(column), number));
}

void add_bytes(Column *column, const void *bytes, size_t count);

/* Moves the bytes from `at` on out of the way. */
void insert_bytes(Column *column, size_t at, const void *bytes, size_t count);

/* Whether there was memory for all that was added. */
MUST_CHECK bool column_check(const Column *column, Error *error);
