#include "column.h"

bool column_grow(Column *column, size_t count) {
    Error unused;
    column->lacked_memory = column->lacked_memory || !buffer_reserve(&column->bytes, count + COLUMN_SLACK, &unused);
    return !column->lacked_memory;
}

void add_bytes(Column *column, const void *bytes, size_t count) {
    if (count == 0 || !column_has_room(column, count))
        return;
    char *end = column_end(column);
    column->bytes.size += count;
    memcpy(end, bytes, count);
}

void insert_bytes(Column *column, size_t at, const void *bytes, size_t count) {
    if (!column_has_room(column, count))
        return;
    memmove(column->bytes.data + at + count, column->bytes.data + at, column->bytes.size - at);
    memcpy(column->bytes.data + at, bytes, count);
    column->bytes.size += count;
}

bool column_check(const Column *column, Error *error) {
    return !column->lacked_memory ||
           FAIL(error, "out of host memory while writing CRAM; free some, or use fewer threads (-t)");
}
