#include "support/name_table.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "support/portable.h"

typedef struct NameSlot {
    size_t start, length, value;
    bool is_used;
} NameSlot;

/* The name's slot, or the free one that it would get. At least half of the slots are free. */
static NameSlot *find_slot(const NameTable *table, const char *name, size_t length) {
    for (size_t at = mix64(libdeflate_crc32(0, name, length));; at++) {
        NameSlot *slot = &table->slots[at & (table->slot_count - 1)];
        if (!slot->is_used || (slot->length == length && memcmp(table->names.data + slot->start, name, length) == 0))
            return slot;
    }
}

size_t *name_table_find(const NameTable *table, const char *name, size_t length) {
    NameSlot *slot = table->count ? find_slot(table, name, length) : NULL;
    return slot && slot->is_used ? &slot->value : NULL;
}

static bool grow(NameTable *table, Error *error) {
    NameTable larger = *table;
    larger.slot_count = table->slot_count ? 2 * table->slot_count : 4;
    if (!(larger.slots = allocate_zeroed(larger.slot_count, sizeof(NameSlot), error)))
        return false;
    for (size_t i = 0; i < table->slot_count; i++)
        if (table->slots[i].is_used)
            *find_slot(&larger, table->names.data + table->slots[i].start, table->slots[i].length) = table->slots[i];
    free(table->slots);
    *table = larger;
    return true;
}

bool name_table_add(NameTable *table, const char *name, size_t length, size_t value, Error *error) {
    if ((2 * table->count >= table->slot_count && !grow(table, error)) ||
        !buffer_reserve(&table->names, length + 1, error))
        return false;
    *find_slot(table, name, length) = (NameSlot){table->names.size, length, value, true};
    table->count++;
    return buffer_append(&table->names, name, length, error);
}

void name_table_free(NameTable *table) {
    buffer_free(&table->names);
    free(table->slots);
    *table = (NameTable){0};
}
