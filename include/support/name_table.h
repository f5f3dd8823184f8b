/* A hash table from names to numbers. */
#pragma once
#include "support/buffer.h"

/* Zeroed, it is empty. It keeps copies of the names, which may hold any bytes. */
typedef struct {
    Buffer names;
    struct NameSlot *slots;
    size_t count, slot_count;
} NameTable;

/* NULL when the table lacks the name. The result lasts until the next name is added. */
size_t *name_table_find(const NameTable *table, const char *name, size_t length);

/* The name must be new. */
MUST_CHECK bool name_table_add(NameTable *table, const char *name, size_t length, size_t value, Error *error);

void name_table_free(NameTable *table);
