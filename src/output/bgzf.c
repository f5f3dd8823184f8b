#include "bgzf.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <stdlib.h>

#include "output.h"
#include "put.h"

enum {
    BLOCK_SIZE = 1 << 16,
    HEAD_SIZE = 18, /* ends with the block's size less one */
    TAIL_SIZE = 8,  /* the input's CRC and size */
    DEFLATED_CAPACITY = BLOCK_SIZE - HEAD_SIZE - TAIL_SIZE,
    FASTEST_LEVEL = 1, /* ISA-L's; the other levels are libdeflate's */
    ISAL_LEVEL = 2,    /* on BAM, as quick as its level 1 and 1% smaller; its level 3 takes twice as long */
};

const unsigned char BGZF_END[BGZF_END_SIZE] = {0x1f, 0x8b, 8, 4, 0, 0, 0, 0, 0, 0xff, 6, 0, 'B', 'C', 2, 0, 27, 0, 3};

struct Deflater {
    struct libdeflate_compressor *compressor; /* NULL at FASTEST_LEVEL */
    struct isal_zstream stream;
    alignas(16) uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
};

Deflater *deflater_new(int level, Error *error) {
    Deflater *deflater = allocate_zeroed(1, sizeof *deflater, error);
    if (!deflater || level == DEFAULT_COMPRESSION || level == FASTEST_LEVEL)
        return deflater;
    deflater->compressor = libdeflate_alloc_compressor(level);
    if (deflater->compressor)
        return deflater;
    error_set(error, "out of host memory while starting to compress");
    free(deflater);
    return NULL;
}

void deflater_free(Deflater *deflater) {
    if (deflater)
        libdeflate_free_compressor(deflater->compressor);
    free(deflater);
}

/* Returns the deflated size, or 0 on failure. Both libraries store what doesn't shrink. */
static size_t deflate_block(Deflater *deflater, const char *bytes, size_t size, char *out) {
    if (deflater->compressor)
        return libdeflate_deflate_compress(deflater->compressor, bytes, size, out, DEFLATED_CAPACITY);
    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_stateless_init(stream);
    stream->level = ISAL_LEVEL;
    stream->level_buf = deflater->tables;
    stream->level_buf_size = sizeof deflater->tables;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)bytes;
    stream->avail_in = (uint32_t)size;
    stream->next_out = (uint8_t *)out;
    stream->avail_out = DEFLATED_CAPACITY;
    return isal_deflate_stateless(stream) == COMP_OK ? stream->total_out : 0;
}

static bool append_block(Deflater *deflater, const char *bytes, size_t size, Buffer *out, Error *error) {
    if (!buffer_reserve(out, BLOCK_SIZE, error))
        return false;
    char *block = out->data + out->size;
    size_t deflated = deflate_block(deflater, bytes, size, block + HEAD_SIZE);
    if (deflated == 0)
        return FAIL(error, "a block of the output could not be compressed; try another --compression-level");
    uint16_t last_byte = (uint16_t)(HEAD_SIZE + deflated + TAIL_SIZE - 1);
    uint32_t tail[] = {crc32_gzip_refl(0, (const unsigned char *)bytes, size), (uint32_t)size};
    put_bytes(put_bytes(block, BGZF_END, HEAD_SIZE - sizeof last_byte), &last_byte, sizeof last_byte);
    put_bytes(block + HEAD_SIZE + deflated, tail, sizeof tail);
    out->size += (size_t)last_byte + 1;
    return true;
}

bool append_bgzf(Deflater *deflater, const char *bytes, size_t size, Buffer *out, Error *error) {
    for (size_t done = 0; done < size; done += BGZF_INPUT_SIZE)
        if (!append_block(deflater, bytes + done, size - done < BGZF_INPUT_SIZE ? size - done : BGZF_INPUT_SIZE, out,
                          error))
            return false;
    return true;
}
