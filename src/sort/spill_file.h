/* Where blocks wait: in memory while it lasts, then in a file that has no name and so can't be left behind. */
#pragma once
#include <stdint.h>

#include "buffer.h"
#include "pages.h"

/* One thread appends to a shelf, and meanwhile any may read what was on it when that thread started. */
typedef struct {
    const char *folder;
    Pages *slabs; /* mapped as they are needed */
    size_t slab_count, slab_size;
    uint64_t end; /* an address: the slabs come first, and the file's bytes after them */
    int descriptor;
} Shelf;

/* Borrows `folder`. Call shelf_free even after a failure. */
MUST_CHECK bool shelf_init(Shelf *shelf, const char *folder, size_t memory, Error *error);
void shelf_free(Shelf *shelf);

MUST_CHECK bool shelf_put(Shelf *shelf, const void *bytes, size_t size, uint64_t *address, Error *error);

/* The result is in the shelf or in `scratch`. */
MUST_CHECK const char *shelf_get(const Shelf *shelf, uint64_t address, size_t size, Buffer *scratch, Error *error);

bool shelf_is_on_disk(const Shelf *shelf, uint64_t address);
uint64_t shelf_spilled_bytes(const Shelf *shelf);
