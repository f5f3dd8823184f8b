/* Deflating BGZF blocks on a GPU, which leaves the CPU's cores to inflate, parse and encode. */
#pragma once
#include <stddef.h>

#include "error.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    GPU_DEFLATER_BLOCKS = 64,      /* at once: some milliseconds of a thread's encoding, against one of waiting */
    GPU_DEFLATER_BYTES = 24 << 20, /* of the card's memory */
};

/* One thread's. The caller owns the result. */
typedef struct GpuDeflater GpuDeflater;
MUST_CHECK GpuDeflater *gpu_deflater_new(int card, Error *error);
void gpu_deflater_free(GpuDeflater *deflater);

/* A block's bytes, in pinned memory. */
typedef struct {
    char *plain; /* room for 65,280 */
    int *plain_size;
    const char *deflated;
    const int *deflated_size; /* 0 when the block doesn't shrink */
} GpuBlock;

GpuBlock gpu_deflater_block(const GpuDeflater *deflater, int number);

/* Deflates the first `count` blocks, and sleeps until that is done. */
MUST_CHECK bool gpu_deflater_run(GpuDeflater *deflater, int count, Error *error);

#ifdef __cplusplus
}
#endif
