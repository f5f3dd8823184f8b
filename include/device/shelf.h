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

/* CUDA takes memory for a kernel's code and stack only when it first runs. This runs it on no items, so that a lack of
 * memory shows while the work can still go to the CPU. */
void shelf_load_kernel(Shelf *shelf, const Kernel *kernel, const void *arguments);

#ifdef __cplusplus
}
#endif
