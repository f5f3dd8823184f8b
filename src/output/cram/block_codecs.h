/* Compresses one block of a container on the host. The result depends only on the bytes, their kind and the level. */
#pragma once
#include "output/cram/block_load.h"
#include "support/buffer.h"

typedef enum {
    CODEC_RANS_OR_GZIP, /* the second where long stretches repeat, as in amplicons' reads */
    CODEC_NAMES,        /* for the names' column */
    CODEC_GZIP,
} Codec;

/* Borrows its bytes from the codecs until their next use, or from the input. */
typedef struct {
    BlockMethod method;
    const char *bytes;
    size_t size;
} CompressedBlock;

/* One thread's. `level` is 0 to MAX_COMPRESSION, or DEFAULT_COMPRESSION. The caller owns the result. */
typedef struct BlockCodecs BlockCodecs;
MUST_CHECK BlockCodecs *block_codecs_new(int level, Error *error);
void block_codecs_free(BlockCodecs *codecs);

/* Reads up to COLUMN_SLACK bytes past the input. */
MUST_CHECK bool compress_block(BlockCodecs *codecs, Codec codec, const Buffer *bytes, CompressedBlock *block,
                               Error *error);
