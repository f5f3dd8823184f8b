/* BGZF's framing, which the input and the output share: gzip members of at most 64 KiB that state their sizes. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum {
    BGZF_MAX_BYTES = 1 << 16,  /* of a block, and of its text */
    BGZF_HEADER_BYTES = 18,    /* ends with the block's size less one */
    GZIP_TRAILER_BYTES = 8,    /* the text's CRC and size */
    BGZF_END_BLOCK_BYTES = 28, /* an empty block, which marks a whole file */
    VIRTUAL_OFFSET_SHIFT = 16, /* a place in a file is its block's offset, above the place in that block's text */
};

/* The size of the block whose header this is. */
static inline size_t bgzf_stated_size(const void *header) {
    const uint8_t *size = (const uint8_t *)header + BGZF_HEADER_BYTES - sizeof(uint16_t);
    return (size_t)(size[0] | size[1] << 8) + 1;
}
