/* Making BGZF blocks on a GPU, which leaves the CPU's cores to inflate, parse and encode. */
#pragma once
#include <stddef.h>

#include "support/error.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    GPU_DEFLATER_BLOCKS = 64,
    GPU_DEFLATER_HALF = GPU_DEFLATER_BLOCKS / 2, /* a thread fills one half while the card deflates the other */
    GPU_DEFLATER_BYTES = 24 << 20,               /* of the card's memory, at most */
};

/* For one thread at a time. */
typedef struct GpuDeflater GpuDeflater;

/* A block's bytes, in pinned memory. */
typedef struct {
    char *plain; /* room for BGZF_INPUT_SIZE */
    int *plain_size;
    const char *bgzf; /* whole, and so states its own size */
} GpuBlock;

typedef struct {
    /* Takes all the memory that it will need. The caller owns the result. A failure leaves the card fit for other work.
     */
    GpuDeflater *(*open)(int card, Error *error);

    /* Accepts NULL. */
    void (*close)(GpuDeflater *deflater);

    GpuBlock (*block)(const GpuDeflater *deflater, int number);

    /* Starts deflating the first `count` blocks of half 0 or 1. */
    bool (*start)(GpuDeflater *deflater, int half, int count, Error *error);

    /* Sleeps until what was started in that half is done. */
    bool (*wait)(GpuDeflater *deflater, int half, Error *error);
} GpuDeflaterCode;

/* Only a build with CUDA has it, so reach it through gpu_deflater_code. */
extern const GpuDeflaterCode GPU_DEFLATER_CODE;

/* NULL in a build without CUDA, where no card opens. */
const GpuDeflaterCode *gpu_deflater_code(void);

#ifdef __cplusplus
}
#endif
