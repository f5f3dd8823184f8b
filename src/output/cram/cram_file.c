#include "cram_file.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>

#include "container.h"

enum { INDEX_LEVEL = 6, INDEX_LINE_BYTES = 128 };

/* The specification's. */
static const char END_CONTAINER[] =
    "\x0f\x00\x00\x00\xff\xff\xff\xff\x0f\xe0\x45\x4f\x46\x00\x00\x00\x00\x01\x00\x05\xbd"
    "\xd9\x4f\x00\x01\x00\x06\x06\x01\x00\x01\x00\x01\x00\xee\x63\x01\x4b";

struct CramFile {
    Destination *destination, *index_file;
    Buffer header; /* with a NUL past its size */
    ReadGroupNumbers read_groups;
    CramEncoder **encoders;
    int encoder_count;

    uint64_t records, written;
    Container container; /* the one being written */
    Buffer index;        /* its text */
};

static bool write_bytes(CramFile *file, const char *bytes, size_t size, Error *error) {
    file->written += size;
    return destination_write(file->destination, bytes, size, error);
}

static bool write_header(CramFile *file, const Buffer *header, int level, Error *error) {
    Column *opening = &file->container.headers;
    BlockCodecs *codecs = block_codecs_new(level, error);
    bool done = codecs && frame_sam_header(header, codecs, opening, error) &&
                write_bytes(file, opening->bytes.data, opening->bytes.size, error);
    block_codecs_free(codecs);
    return done;
}

static bool start_encoders(CramFile *file, const OutputOptions *options, const Index *index, CardCodecs *const *cards,
                           Error *error) {
    if (!(file->encoders = (CramEncoder **)allocate_zeroed((size_t)options->threads, sizeof(CramEncoder *), error)))
        return false;
    for (int i = 0; i < options->threads; file->encoder_count = ++i)
        if (!(file->encoders[i] = cram_encoder_new(options, index, &file->read_groups, cards ? cards[i] : NULL, error)))
            return false;
    return true;
}

CramFile *cram_start(Destination *destination, Destination *index_file, const OutputOptions *options,
                     const Index *index, const Buffer *header, CardCodecs *const *cards, Error *error) {
    CramFile *file = allocate_zeroed(1, sizeof *file, error);
    if (!file)
        return NULL;
    file->destination = destination;
    file->index_file = index_file;
    if (buffer_append(&file->header, header->data, header->size, error) && buffer_append(&file->header, "", 1, error) &&
        read_group_numbers_init(&file->read_groups, file->header.data, error) &&
        start_encoders(file, options, index, cards, error) &&
        write_header(file, header, options->compression_level, error))
        return file;
    cram_release(file);
    return NULL;
}

CramEncoder *cram_thread_encoder(const CramFile *file, int thread) {
    return file->encoders[thread];
}

/* A line for each contig that the container has records on. */
static bool index_container(CramFile *file, const Container *container, Error *error) {
    for (size_t i = 0; i < container->span_count; i++) {
        CramSpan span;
        memcpy(&span, container->spans + i * sizeof span, sizeof span);
        char line[INDEX_LINE_BYTES];
        bool is_placed = span.contig >= 0;
        int length = snprintf(line, sizeof line, "%" PRId32 "\t%" PRId32 "\t%" PRId32 "\t%" PRIu64 "\t%zu\t%zu\n",
                              span.contig, is_placed ? span.start + 1 : 0, is_placed ? span.end - span.start : 0,
                              file->written, container->slice_offset, container->slice_size);
        if (!buffer_append(&file->index, line, (size_t)length, error))
            return false;
    }
    return true;
}

bool cram_write(CramFile *file, const Buffer *bodies, Error *error) {
    Container *container = &file->container;
    for (size_t at = 0; at < bodies->size; at = (size_t)(container->data - bodies->data) + container->data_size) {
        if (!frame_body(bodies->data + at, file->records, container, error) ||
            (file->index_file && !index_container(file, container, error)) ||
            !write_bytes(file, container->headers.bytes.data, container->headers.bytes.size, error) ||
            !write_bytes(file, container->data, container->data_size, error))
            return false;
        file->records += (uint64_t)container->records;
    }
    return true;
}

static bool write_index(CramFile *file, Error *error) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(INDEX_LEVEL);
    if (!compressor)
        return FAIL(error, "out of host memory while writing %.700s", file->index_file->name);
    Buffer bytes = {0};
    bool done = buffer_reserve(&bytes, libdeflate_gzip_compress_bound(compressor, file->index.size), error);
    const char *text = file->index.size ? file->index.data : "";
    size_t size = done ? libdeflate_gzip_compress(compressor, text, file->index.size, bytes.data, bytes.capacity) : 0;
    libdeflate_free_compressor(compressor);
    done = done && destination_write(file->index_file, bytes.data, size, error);
    buffer_free(&bytes);
    return done;
}

bool cram_finish(CramFile *file, Error *error) {
    return (!file->index_file || write_index(file, error)) &&
           write_bytes(file, END_CONTAINER, sizeof END_CONTAINER - 1, error);
}

void cram_release(CramFile *file) {
    if (!file)
        return;
    for (int i = 0; i < file->encoder_count; i++)
        cram_encoder_free(file->encoders[i]);
    free((void *)file->encoders);
    read_group_numbers_free(&file->read_groups);
    buffer_free(&file->header);
    buffer_free(&file->container.headers.bytes);
    buffer_free(&file->index);
    free(file);
}
