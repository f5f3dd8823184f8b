/* CRAM's containers, with one slice each. A container states how many records come before it, which only the thread
 * that writes can know. So any thread makes its body, and that one puts the headers in front. */
#pragma once
#include "compression_header.h"

/* In a buffer, each is followed by its parts, in the order of their sizes here. */
typedef struct {
    CramSpan span;
    uint8_t md5[MD5_BYTES];  /* of the span's bases */
    int32_t records, blocks; /* the second are those of the slice's data */
    uint64_t bases;
    size_t spans_size, block_ids_size, compression_header_size, data_size;
} ContainerBody;

/* A body before its blocks are compressed. Zeroed, it is empty. */
typedef struct {
    Column head;   /* all that comes before those */
    Column blocks; /* of ColumnBlock */
} Draft;

/* Borrows from the columns, which are complete. */
MUST_CHECK bool draft_body(const Columns *columns, Draft *draft, Error *error);

static inline size_t draft_block_count(const Draft *draft) {
    return draft->blocks.bytes.size / sizeof(ColumnBlock);
}

static inline ColumnBlock draft_block(const Draft *draft, size_t number) {
    return ((const ColumnBlock *)draft->blocks.bytes.data)[number];
}

/* Appends a body: a draft's head, and then each of its blocks. The buffer is the writer's until body_end. */
typedef struct {
    Buffer *bodies;
    Column out;
    size_t start, data_start;
} BodyWriter;

BodyWriter body_start(Buffer *bodies, const char *head, size_t head_size);
void body_add_block(BodyWriter *body, int32_t id, CompressedBlock block, size_t raw_size);
MUST_CHECK bool body_end(BodyWriter *body, Error *error);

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
