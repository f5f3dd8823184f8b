/* CRAM's containers, with one slice each. A container states how many records come before it, which only the thread
 * that writes can know. So any thread makes its body, and that one puts the headers in front. */
#pragma once
#include "block_codecs.h"
#include "columns.h"

/* In a buffer, each is followed by its parts, in the order of their sizes here. */
typedef struct {
    CramSpan span;
    uint8_t md5[MD5_BYTES];  /* of the span's bases */
    int32_t records, blocks; /* the second are those of the slice's data */
    uint64_t bases;
    size_t spans_size, block_ids_size, compression_header_size, data_size;
} ContainerBody;

/* Appends the body of complete columns. */
MUST_CHECK bool append_body(const Columns *columns, BlockCodecs *codecs, Buffer *bodies, Error *error);

/* A container that is ready to write: `headers`, and then `data`. Borrows from the bodies. */
typedef struct {
    Column headers;
    const char *data;
    size_t data_size;
    int32_t records;
    const char *spans; /* of CramSpan, not aligned */
    size_t span_count;
    size_t slice_offset, slice_size; /* as the index gives them */
} Container;

/* For the body at `body`. The next one follows the container's data. */
MUST_CHECK bool frame_body(const char *body, uint64_t records_before, Container *container, Error *error);

/* The file's opening, with the header, which is SAM's text. */
MUST_CHECK bool frame_sam_header(const Buffer *text, BlockCodecs *codecs, Column *out, Error *error);
