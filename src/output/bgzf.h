/* BGZF blocks made in memory, so that every worker can deflate its own batch. */
#pragma once
#include "output/gpu_deflater.h"
#include "support/bgzf_format.h"
#include "support/buffer.h"

enum { BGZF_INPUT_SIZE = 0xff00 }; /* what a block takes: even when stored, it then fits the format's 64 KiB */

/* The empty block that marks a whole file. */
extern const unsigned char BGZF_END[BGZF_END_BLOCK_BYTES];

/* One thread's. `level` is 0 to MAX_COMPRESSION, or DEFAULT_COMPRESSION. The caller owns the result. */
typedef struct Deflater Deflater;
MUST_CHECK Deflater *deflater_new(int level, Error *error);
void deflater_free(Deflater *deflater);

/* Appends as many blocks as `bytes` need. */
MUST_CHECK bool append_bgzf(Deflater *deflater, const char *bytes, size_t size, Buffer *out, Error *error);

/* From here on the card deflates, many blocks at a time, and blocks may wait until flush_bgzf. Borrows `gpu`, and
 * does nothing when that is NULL. */
void deflater_use_card(Deflater *deflater, GpuDeflater *gpu);
MUST_CHECK bool flush_bgzf(Deflater *deflater, Buffer *out, Error *error);
