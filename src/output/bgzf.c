#include "bgzf.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <stdlib.h>

#include "device/device.h"
#include "output/output_options.h"
#include "put.h"

enum {
    DEFLATED_CAPACITY = BGZF_MAX_BYTES - BGZF_HEADER_BYTES - GZIP_TRAILER_BYTES,
    FASTEST_LEVEL = 1, /* ISA-L's; the other levels are libdeflate's */
    ISAL_LEVEL = 2,    /* on BAM, as quick as its level 1 and 1% smaller; its level 3 takes twice as long */
};

const unsigned char BGZF_END[BGZF_END_BLOCK_BYTES] = {0x1f, 0x8b, 8,   4,   0, 0, 0,  0, 0, 0xff,
                                                      6,    0,    'B', 'C', 2, 0, 27, 0, 3};

struct Deflater {
    struct libdeflate_compressor *compressor; /* NULL at FASTEST_LEVEL */
    GpuDeflater *gpu;                         /* borrowed, or NULL */
    int half, held[2];                        /* the half of it that is being filled, and the blocks in each */
    struct isal_zstream stream;
    alignas(16) uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
};

const GpuDeflaterCode *gpu_deflater_code(void) {
    return GPU_CODE(GPU_DEFLATER_CODE);
}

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

void deflater_use_card(Deflater *deflater, GpuDeflater *gpu) {
    deflater->gpu = gpu;
}

void deflater_free(Deflater *deflater) {
    if (!deflater)
        return;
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

/* Frames the `deflated` bytes that stand BGZF_HEADER_BYTES past the buffer's end. */
static void close_block(Buffer *out, size_t deflated, size_t size, uint32_t checksum) {
    char *block = out->data + out->size;
    uint16_t last_byte = (uint16_t)(BGZF_HEADER_BYTES + deflated + GZIP_TRAILER_BYTES - 1);
    uint32_t tail[] = {checksum, (uint32_t)size};
    put_bytes(put_bytes(block, BGZF_END, BGZF_HEADER_BYTES - sizeof last_byte), &last_byte, sizeof last_byte);
    put_bytes(block + BGZF_HEADER_BYTES + deflated, tail, sizeof tail);
    out->size += (size_t)last_byte + 1;
}

static bool append_block(Deflater *deflater, const char *bytes, size_t size, Buffer *out, Error *error) {
    if (!buffer_reserve(out, BGZF_MAX_BYTES, error))
        return false;
    size_t deflated = deflate_block(deflater, bytes, size, out->data + out->size + BGZF_HEADER_BYTES);
    if (deflated == 0)
        return FAIL(error, "a block of the output could not be compressed; try another --compression-level");
    close_block(out, deflated, size, crc32_gzip_refl(0, (const unsigned char *)bytes, size));
    return true;
}

/* Gives the card the half that was being filled, and empties the other. */
static bool swap_halves(Deflater *deflater, Buffer *out, Error *error) {
    int filled = deflater->half, other = !filled, count = deflater->held[other];
    deflater->half = other;
    deflater->held[other] = 0;
    bool done = (deflater->held[filled] == 0 ||
                 gpu_deflater_code()->start(deflater->gpu, filled, deflater->held[filled], error)) &&
                (count == 0 || gpu_deflater_code()->wait(deflater->gpu, other, error));
    for (int i = 0; done && i < count; i++) {
        const char *block = gpu_deflater_code()->block(deflater->gpu, other * GPU_DEFLATER_HALF + i).bgzf;
        done = buffer_append(out, block, bgzf_stated_size(block), error);
    }
    return done;
}

bool flush_bgzf(Deflater *deflater, Buffer *out, Error *error) {
    while (deflater->held[0] + deflater->held[1] > 0)
        if (!swap_halves(deflater, out, error))
            return false;
    return true;
}

static bool queue_block(Deflater *deflater, const char *bytes, size_t size, Buffer *out, Error *error) {
    int number = deflater->half * GPU_DEFLATER_HALF + deflater->held[deflater->half]++;
    GpuBlock block = gpu_deflater_code()->block(deflater->gpu, number);
    memcpy(block.plain, bytes, size);
    *block.plain_size = (int)size;
    return deflater->held[deflater->half] < GPU_DEFLATER_HALF || swap_halves(deflater, out, error);
}

bool append_bgzf(Deflater *deflater, const char *bytes, size_t size, Buffer *out, Error *error) {
    for (size_t done = 0; done < size; done += BGZF_INPUT_SIZE) {
        size_t length = size - done < BGZF_INPUT_SIZE ? size - done : BGZF_INPUT_SIZE;
        if (!(deflater->gpu ? queue_block : append_block)(deflater, bytes + done, length, out, error))
            return false;
    }
    return true;
}
