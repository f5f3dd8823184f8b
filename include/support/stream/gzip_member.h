/* What lies between the deflate streams of a gzip file (RFC 1952), and the ways in which such a file is faulty. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "support/bgzf_format.h"
#include "support/stream/source.h"

typedef enum { GZIP_TRUNCATED, GZIP_INVALID, GZIP_BAD_CHECKSUM, GZIP_FOREIGN_BYTES, GZIP_NO_END_BLOCK } GzipFault;

/* Fills `error`, and is false. */
bool gzip_fail(GzipFault fault, const char *name, Error *error);

/* The size of the BGZF block that starts with these BGZF_HEADER_BYTES, or 0 if they start something else. */
size_t bgzf_block_size(const uint8_t *header);

/* Reads members' headers a byte at a time, as they have no bound in length. Zeroed, it stands before a member. */
typedef struct {
    uint8_t start[BGZF_HEADER_BYTES];
    size_t length;
    size_t field_end; /* the length at which the present field ends, unless a NUL ends it */
    unsigned fields;  /* the flags of the optional fields that aren't over yet */
    bool in_padding;  /* zeros may follow the last member */
    bool needs_end_block;
} GzipHeader;

typedef enum { HEADER_UNFINISHED, HEADER_FINISHED, HEADER_INVALID } HeaderStatus;

/* After HEADER_FINISHED, deflate data follows, and `header` is ready for the next member. */
HeaderStatus gzip_header_feed(GzipHeader *header, uint8_t byte);

/* Checks a file that ends outside deflate data, and sets the source's `lacks_end_block`. */
MUST_CHECK bool gzip_check_end(const GzipHeader *header, Source *source, Error *error);

static inline uint32_t load_little_endian_32(const uint8_t *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}
