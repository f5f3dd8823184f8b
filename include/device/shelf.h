/* Memory on a card for the tables that several threads' stages share. It was set aside long before, so filling it can't
 * fail for want of memory. What doesn't fit gives NULL, and leaves the arena exhausted. */
#pragma once
#include "device/arena.h"
#include "device/device.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    Device *device; /* whose `wait` says when the tables are ready */
    Arena arena;
} Shelf;

const void *shelf_copy(Shelf *shelf, const void *bytes, size_t size);
void *shelf_zeros(Shelf *shelf, size_t size);

#ifdef __cplusplus
}
#endif
