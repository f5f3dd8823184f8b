/* A FASTQ file whose blocks any thread may compress. Under a name that ends in .gz they join into one deflate stream,
 * as pigz's do. ISA-L's level 1 is within 5% of zlib's level 4 in size here, and eight times as fast. */
#pragma once
#include <errno.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "support/buffer.h"

/* Both last until the program ends. */
typedef struct {
    const char *path;
    FILE *stream;
    bool is_gzip;
    uint32_t crc, size; /* of the text so far */
} FastqFile;

typedef struct {
    Buffer text, packed;
    uint32_t crc;
} FastqBlock;

static inline bool fastq_put(const FastqFile *file, const void *bytes, size_t count, Error *error) {
    return (fwrite(bytes, 1, count, file->stream) == count && fflush(file->stream) == 0) ||
           FAIL(error, "cannot write %s: %s", file->path, strerror(errno));
}

static inline bool fastq_create(FastqFile *file, Error *error) {
    static const uint8_t HEADER[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3};
    const char *suffix = strrchr(file->path, '.');
    file->is_gzip = suffix && strcmp(suffix, ".gz") == 0;
    file->stream = fopen(file->path, "w");
    if (!file->stream)
        return FAIL(error, "can't create %s: %s", file->path, strerror(errno));
    return !file->is_gzip || fastq_put(file, HEADER, sizeof HEADER, error);
}

static inline bool fastq_pack(const FastqFile *file, FastqBlock *block, Error *error) {
    static _Thread_local uint8_t scratch[ISAL_DEF_LVL1_SMALL]; /* gives blocks of about as many symbols as zlib's */
    if (!file->is_gzip || block->text.size == 0)
        return true;
    block->packed.size = 0;
    if (!buffer_reserve(&block->packed, compressBound(block->text.size), error))
        return false;
    struct isal_zstream deflater;
    isal_deflate_stateless_init(&deflater);
    deflater.level = 1;
    deflater.level_buf = scratch;
    deflater.level_buf_size = sizeof scratch;
    deflater.flush = FULL_FLUSH; /* ends on a whole byte, and leaves the stream open */
    deflater.next_in = (uint8_t *)block->text.data;
    deflater.avail_in = (uint32_t)block->text.size;
    deflater.next_out = (uint8_t *)block->packed.data;
    deflater.avail_out = (uint32_t)block->packed.capacity;
    if (isal_deflate_stateless(&deflater) != COMP_OK)
        return FAIL(error, "cannot compress %s", file->path);
    block->packed.size = deflater.total_out;
    block->crc = crc32_gzip_refl(0, (uint8_t *)block->text.data, block->text.size);
    return true;
}

/* Takes a block that fastq_pack has seen, and empties it. */
static inline bool fastq_write(FastqFile *file, FastqBlock *block, Error *error) {
    size_t size = block->text.size;
    block->text.size = 0;
    if (size == 0 || !file->is_gzip)
        return size == 0 || fastq_put(file, block->text.data, size, error);
    file->crc = (uint32_t)crc32_combine(file->crc, block->crc, (z_off_t)size);
    file->size += (uint32_t)size;
    return fastq_put(file, block->packed.data, block->packed.size, error);
}

static inline bool fastq_finish(const FastqFile *file, Error *error) {
    uint8_t end[10] = {3, 0}; /* an empty last block, then the sums */
    for (int byte = 0; byte < 4; byte++) {
        end[2 + byte] = (uint8_t)(file->crc >> 8 * byte);
        end[6 + byte] = (uint8_t)(file->size >> 8 * byte);
    }
    return !file->is_gzip || fastq_put(file, end, sizeof end, error);
}
