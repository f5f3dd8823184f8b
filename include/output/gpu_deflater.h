/* Deflating BGZF blocks on a GPU, which leaves the CPU's cores to inflate, parse and encode. */
#pragma once
#include <stddef.h>

#include "support/error.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    GPU_DEFLATER_BLOCKS = 64,
    GPU_DEFLATER_HALF = GPU_DEFLATER_BLOCKS / 2, /* a thread fills one half while the card deflates the other */
    GPU_DEFLATER_BYTES = 24 << 20,               /* of the card's memory */
};

/* For one thread at a time. Takes all the memory that it will need. The caller owns the result. A failure leaves the
 * card fit for other work. */
typedef struct GpuDeflater GpuDeflater;
MUST_CHECK GpuDeflater *gpu_deflater_new(int card, Error *error);
void gpu_deflater_free(GpuDeflater *deflater);

/* A block's bytes, in pinned memory. */
typedef struct {
    char *plain; /* room for BGZF_INPUT_SIZE */
    int *plain_size;
    const char *deflated;
    const int *deflated_size; /* 0 when the block doesn't shrink */
} GpuBlock;

GpuBlock gpu_deflater_block(const GpuDeflater *deflater, int number);

/* Starts deflating the first `count` blocks of half 0 or 1. */
MUST_CHECK bool gpu_deflater_start(GpuDeflater *deflater, int half, int count, Error *error);

/* Sleeps until what was started in that half is done. */
MUST_CHECK bool gpu_deflater_wait(GpuDeflater *deflater, int half, Error *error);

#ifdef __cplusplus
}
#endif
