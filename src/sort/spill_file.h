/* Where blocks wait: in memory while it lasts, then in a file that has no name and so can't be left behind. */
#pragma once
#include <stdatomic.h>
#include <stdint.h>

#include "support/buffer.h"
#include "support/pages.h"

/* One thread appends to a spill file, and meanwhile any may read what was in it when that thread started. */
typedef struct {
    const char *folder;
    Pages *slabs;             /* mapped as they are needed */
    atomic_size_t slab_count; /* falls to those in use if the machine runs short of memory */
    size_t slab_size;
    uint64_t end; /* an address: the slabs come first, and the file's bytes after them */
    int descriptor;
} SpillFile;

/* Borrows `folder`. Call spill_free even after a failure. */
MUST_CHECK bool spill_init(SpillFile *spill, const char *folder, size_t memory, Error *error);
void spill_free(SpillFile *spill);

/* The bytes of memory that are still free. */
uint64_t spill_room(const SpillFile *spill);

/* Sets aside `size` bytes for the caller to fill, if they fit in memory. Else `*place` is NULL. */
MUST_CHECK bool spill_claim(SpillFile *spill, size_t size, uint64_t *address, char **place, Error *error);

MUST_CHECK bool spill_put(SpillFile *spill, const void *bytes, size_t size, uint64_t *address, Error *error);

/* The result is in the spill file's memory, or else appended to `scratch`. */
MUST_CHECK const char *spill_get(const SpillFile *spill, uint64_t address, size_t size, Buffer *scratch, Error *error);

bool spill_is_on_disk(const SpillFile *spill, uint64_t address);
uint64_t spill_bytes_on_disk(const SpillFile *spill);
