#include "container.h"

#include <htslib/hts.h>
#include <libdeflate.h>

enum { BLOCK_FILE_HEADER, BLOCK_COMPRESSION_HEADER, BLOCK_SLICE_HEADER, BLOCK_EXTERNAL = 4, BLOCK_CORE };

enum {
    LETTERS_AT_ONCE = 1 << 14,
    FILE_DEFINITION_BYTES = 26,
    SPARE_HEADER_BYTES = 512, /* for `samtools reheader --in-place` */
};

static void add_checksum(Column *out, size_t from) {
    if (column_has_room(out, sizeof(uint32_t)))
        add_bytes(out, &(uint32_t){libdeflate_crc32(0, out->bytes.data + from, out->bytes.size - from)},
                  sizeof(uint32_t));
}

static void add_long_number(Column *out, uint64_t number) {
    if (column_has_room(out, MAX_LTF8_BYTES))
        column_end_at(out, put_ltf8(column_end(out), number));
}

static void add_block(Column *out, int type, int32_t id, CompressedBlock block, size_t raw_size) {
    size_t start = out->bytes.size;
    add_byte(out, (int)block.method);
    add_byte(out, type);
    add_number(out, id);
    add_number(out, (int32_t)block.size);
    add_number(out, (int32_t)raw_size);
    add_bytes(out, block.bytes, block.size);
    add_checksum(out, start);
}

static void add_raw_block(Column *out, int type, const char *bytes, size_t size) {
    add_block(out, type, 0, (CompressedBlock){METHOD_RAW, bytes, size}, size);
}

/* Readers refuse a reference whose bases under the slice have another. */
static bool digest_span(const Index *index, CramSpan span, uint8_t md5[MD5_BYTES], Error *error) {
    const Contig *contig = &index_reference(index)->contigs[span.contig];
    if (span.start == 0 && span.end == contig->length) {
        memcpy(md5, index_contig_md5(index, (uint32_t)span.contig), MD5_BYTES);
        return true;
    }
    hts_md5_context *context = hts_md5_init();
    if (!context)
        return FAIL(error, "out of host memory while writing CRAM");
    for (int64_t at = span.start; at < span.end; at += LETTERS_AT_ONCE) {
        char letters[LETTERS_AT_ONCE];
        size_t count = (size_t)min_int64(LETTERS_AT_ONCE, span.end - at);
        index_letters(index, contig->start + at, count, letters);
        hts_md5_update(context, letters, count);
    }
    hts_md5_final(md5, context);
    hts_md5_destroy(context);
    return true;
}

/* The bytes that `out` has gained since `*mark`, which moves to its end. */
static size_t size_since(const Column *out, size_t *mark) {
    size_t size = out->bytes.size - *mark;
    *mark = out->bytes.size;
    return size;
}

bool draft_body(const Columns *columns, Draft *draft, Error *error) {
    ContainerBody body = {.span = columns_span(columns), .records = columns->count, .bases = columns->bases};
    Column *out = &draft->head, header = {0};
    size_t mark = sizeof body;
    out->bytes.size = draft->blocks.bytes.size = 0;
    add_bytes(out, &body, sizeof body);
    add_bytes(out, columns->spans.bytes.data, columns->spans.bytes.size);
    body.spans_size = size_since(out, &mark);
    for (int number = 0; number < column_count(columns); number++) {
        ColumnBlock column = column_block(columns, number);
        if (!column.bytes)
            continue;
        add_number(out, column.id);
        add_bytes(&draft->blocks, &column, sizeof column);
    }
    body.blocks = (int32_t)draft_block_count(draft) + 1;
    body.block_ids_size = size_since(out, &mark);
    add_compression_header(&header, columns);
    add_raw_block(out, BLOCK_COMPRESSION_HEADER, header.bytes.data, header.bytes.size);
    body.compression_header_size = size_since(out, &mark);
    buffer_free(&header.bytes);
    if (!column_check(&header, error) || !column_check(out, error) || !column_check(&draft->blocks, error) ||
        (body.span.contig >= 0 && !digest_span(columns->index, body.span, body.md5, error)))
        return false;
    memcpy(out->bytes.data, &body, sizeof body);
    return true;
}

BodyWriter body_start(Buffer *bodies, const char *head, size_t head_size) {
    BodyWriter body = {bodies, {.bytes = *bodies}, bodies->size, bodies->size + head_size};
    add_bytes(&body.out, head, head_size);
    add_raw_block(&body.out, BLOCK_CORE, NULL, 0);
    return body;
}

void body_add_block(BodyWriter *body, int32_t id, CompressedBlock block, size_t raw_size) {
    add_block(&body->out, BLOCK_EXTERNAL, id, block, raw_size);
}

bool body_end(BodyWriter *body, Error *error) {
    *body->bodies = body->out.bytes;
    if (!column_check(&body->out, error))
        return false;
    size_t data_size = body->bodies->size - body->data_start;
    memcpy(body->bodies->data + body->start + offsetof(ContainerBody, data_size), &data_size, sizeof data_size);
    return true;
}

/* A container's header and its slice's have these in common. */
static void add_place_and_count(Column *out, const ContainerBody *body, uint64_t records_before) {
    add_number(out, body->span.contig);
    add_number(out, body->span.start + 1);
    add_number(out, body->span.end - body->span.start);
    add_number(out, body->records);
    add_long_number(out, records_before);
}

static void add_container_header(Column *out, size_t size, const ContainerBody *body, uint64_t records_before,
                                 int32_t blocks, size_t landmark) {
    size_t start = out->bytes.size;
    add_bytes(out, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    add_place_and_count(out, body, records_before);
    add_long_number(out, body->bases);
    add_number(out, blocks);
    add_number(out, 1);
    add_number(out, (int32_t)landmark);
    add_checksum(out, start);
}

bool frame_body(const char *bytes, uint64_t records_before, Container *container, Error *error) {
    ContainerBody body;
    memcpy(&body, bytes, sizeof body);
    const char *spans = bytes + sizeof body, *block_ids = spans + body.spans_size;
    const char *compression_header = block_ids + body.block_ids_size;
    Column *out = &container->headers, slice_header = {0};
    out->bytes.size = 0;
    add_place_and_count(out, &body, records_before);
    add_number(out, body.blocks);
    add_number(out, body.blocks - 1); /* the core block has no ID */
    add_bytes(out, block_ids, body.block_ids_size);
    add_number(out, -1); /* no embedded reference */
    add_bytes(out, body.md5, MD5_BYTES);
    add_raw_block(&slice_header, BLOCK_SLICE_HEADER, out->bytes.data, out->bytes.size);

    size_t slice_size = slice_header.bytes.size + body.data_size, landmark = body.compression_header_size;
    out->bytes.size = 0;
    add_container_header(out, landmark + slice_size, &body, records_before, body.blocks + 2, landmark);
    add_bytes(out, compression_header, body.compression_header_size);
    add_bytes(out, slice_header.bytes.data, slice_header.bytes.size);
    buffer_free(&slice_header.bytes);
    *container = (Container){.headers = *out,
                             .data = compression_header + body.compression_header_size,
                             .data_size = body.data_size,
                             .records = body.records,
                             .spans = spans,
                             .span_count = body.spans_size / sizeof(CramSpan),
                             .slice_offset = landmark,
                             .slice_size = slice_size};
    return column_check(&slice_header, error) && column_check(out, error);
}

bool frame_sam_header(const Buffer *text, BlockCodecs *codecs, Column *out, Error *error) {
    static const char DEFINITION[FILE_DEFINITION_BYTES] = "CRAM\3", SPARE[SPARE_HEADER_BYTES] = "";
    if (text->size > INT32_MAX / 2)
        return FAIL(error, "the contigs' names are too long for CRAM's header; write SAM");
    Column content = {0}, blocks = {0};
    add_bytes(&content, &(uint32_t){(uint32_t)text->size}, sizeof(uint32_t));
    add_bytes(&content, text->data, text->size);
    CompressedBlock block;
    bool done = column_check(&content, error) && compress_block(codecs, CODEC_GZIP, &content.bytes, &block, error);
    if (done) {
        add_block(&blocks, BLOCK_FILE_HEADER, 0, block, content.bytes.size);
        add_raw_block(&blocks, BLOCK_FILE_HEADER, SPARE, sizeof SPARE);
        add_bytes(out, DEFINITION, sizeof DEFINITION);
        add_container_header(out, blocks.bytes.size, &(ContainerBody){.span = {0, -1, -1}}, 0, 2, 0);
        add_bytes(out, blocks.bytes.data, blocks.bytes.size);
    }
    buffer_free(&content.bytes);
    buffer_free(&blocks.bytes);
    return done && column_check(&blocks, error) && column_check(out, error);
}
