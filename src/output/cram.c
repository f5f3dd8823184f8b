#include "cram.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <malloc.h>
#include <stdlib.h>

#include "cram_caches.h"
#include "cram_container.h"

enum { INDEX_LEVEL = 6, INDEX_LINE_BYTES = 128 };

enum { LARGEST_BLOCK = 8 << 20, KEPT_MEMORY = 32 << 20 }; /* of a usual container, and for each thread */

/* The specification's. */
static const char END_CONTAINER[] =
    "\x0f\x00\x00\x00\xff\xff\xff\xff\x0f\xe0\x45\x4f\x46\x00\x00\x00\x00\x01\x00\x05\xbd"
    "\xd9\x4f\x00\x01\x00\x06\x06\x01\x00\x01\x00\x01\x00\xee\x63\x01\x4b";

struct Cram {
    Destination *destination, *index_file;
    sam_hdr_t *header;
    CramEncoder **encoders;
    int encoder_count;
    CramCaches *caches;

    uint64_t records, written;
    Buffer bytes; /* on their way to a file */
    Buffer index; /* its text */
};

static bool write_bytes(Cram *cram, Error *error) {
    size_t size = cram->bytes.size;
    cram->bytes.size = 0;
    cram->written += size;
    return destination_write(cram->destination, cram->bytes.data, size, error);
}

static bool start_encoders(Cram *cram, const OutputOptions *options, const Buffer *header, Error *error) {
    if (!(cram->header = sam_hdr_parse(header->size, header->data)))
        return FAIL(error, "htslib cannot read the header, so CRAM can't be written; write BAM");
    if (!(cram->encoders = (CramEncoder **)allocate_zeroed((size_t)options->threads, sizeof(CramEncoder *), error)))
        return false;
    for (; cram->encoder_count < options->threads; cram->encoder_count++) {
        Buffer *opening = cram->encoder_count ? NULL : &cram->bytes;
        cram->encoders[cram->encoder_count] = cram_encoder_new(options, cram->header, NULL, opening, error);
        if (!cram->encoders[cram->encoder_count])
            return false;
    }
    return true;
}

/* htslib allocates and frees about 12 MB for each container. By default glibc gives that back to the kernel each time,
 * and the threads then queue for fresh pages. */
static void keep_freed_memory(void) {
#ifdef M_TRIM_THRESHOLD
    (void)mallopt(M_MMAP_THRESHOLD, LARGEST_BLOCK);
    (void)mallopt(M_TRIM_THRESHOLD, KEPT_MEMORY);
#endif
}

static bool start_encoding(Cram *cram, Error *error) {
    keep_freed_memory();
    return cram_caches_finish(cram->caches, cram->encoders, cram->encoder_count, error);
}

Cram *cram_start(Destination *destination, Destination *index_file, const OutputOptions *options, const Index *index,
                 const Buffer *header, Error *error) {
    Cram *cram = allocate_zeroed(1, sizeof *cram, error);
    if (!cram)
        return NULL;
    cram->destination = destination;
    cram->index_file = index_file;
    if (start_encoders(cram, options, header, error) &&
        (cram->caches = cram_caches_start(options, index, cram->header, error)) &&
        (options->sorted || start_encoding(cram, error)) && write_bytes(cram, error))
        return cram;
    cram_release(cram);
    return NULL;
}

CramEncoder *const *cram_encoders(const Cram *cram) {
    return cram->encoders;
}

CramEncoder *const *cram_start_sorted(Cram *cram, Error *error) {
    return start_encoding(cram, error) ? cram->encoders : NULL;
}

static bool index_span(Cram *cram, const CramSpan *span, uint64_t offset, const ContainerFacts *facts, Error *error) {
    char line[INDEX_LINE_BYTES];
    bool is_placed = span->contig >= 0;
    int length = snprintf(line, sizeof line, "%" PRId32 "\t%" PRId64 "\t%" PRId64 "\t%" PRIu64 "\t%zu\t%zu\n",
                          span->contig, is_placed ? span->start + 1 : 0, is_placed ? span->end - span->start : 0,
                          offset, facts->slice_offset, facts->slice_size);
    return buffer_append(&cram->index, line, (size_t)length, error);
}

bool cram_write(Cram *cram, const Buffer *containers, const Buffer *spans, Error *error) {
    const CramSpan *span = spans ? (const CramSpan *)spans->data : NULL;
    size_t spans_left = spans && cram->index_file ? spans->size / sizeof *span : 0;
    for (size_t at = 0, number = 0; at < containers->size; number++) {
        ContainerFacts facts;
        if (!renumber_container(containers->data + at, cram->records, &cram->bytes, &facts, error))
            return false;
        for (; spans_left > 0 && span->container == number; span++, spans_left--)
            if (!index_span(cram, span, cram->written, &facts, error))
                return false;
        if (!write_bytes(cram, error))
            return false;
        at += facts.old_size;
        cram->records += facts.records;
    }
    return true;
}

static bool write_index(Cram *cram, Error *error) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(INDEX_LEVEL);
    if (!compressor)
        return FAIL(error, "out of host memory while writing %.700s", cram->index_file->name);
    Buffer *bytes = &cram->bytes;
    bool done = buffer_reserve(bytes, libdeflate_gzip_compress_bound(compressor, cram->index.size), error);
    const char *text = cram->index.size ? cram->index.data : "";
    size_t size = done ? libdeflate_gzip_compress(compressor, text, cram->index.size, bytes->data, bytes->capacity) : 0;
    libdeflate_free_compressor(compressor);
    return done && destination_write(cram->index_file, bytes->data, size, error);
}

bool cram_finish(Cram *cram, Error *error) {
    return (!cram->index_file || write_index(cram, error)) &&
           destination_write(cram->destination, END_CONTAINER, sizeof END_CONTAINER - 1, error);
}

void cram_release(Cram *cram) {
    if (!cram)
        return;
    cram_caches_free(cram->caches);
    for (int i = 0; i < cram->encoder_count; i++)
        cram_encoder_free(cram->encoders[i]);
    free((void *)cram->encoders);
    sam_hdr_destroy(cram->header);
    buffer_free(&cram->bytes);
    buffer_free(&cram->index);
    free(cram);
}
