#include "input/bam_stream.h"

#include <inttypes.h>
#include <zlib.h>

#include "batch/bam_record.h"
#include "batch/reads.h"
#include "cram_input.h"
#include "support/prefetch.h"
#include "support/starts_with.h"
#include "support/stream/gzip_member.h"

enum {
    MAGIC_BYTES = 4,
    TAKEN_BYTES = 1 << 17, /* they stay in the cache while they are walked */
    PREFETCHED_BYTES = 4096,
    MAX_BAM_RECORD_BYTES = 4 * MAX_INPUT_READ_LENGTH, /* far above the longest read with the longest tags */
};

static bool first_member_is_bam(const Source *source) {
    uint8_t magic[MAGIC_BYTES] = {0};
    z_stream inflater = {
        .next_in = source->next, .avail_in = (uInt)source->available, .next_out = magic, .avail_out = sizeof magic};
    if (inflateInit2(&inflater, MAX_WBITS + 16) != Z_OK)
        return false;
    (void)inflate(&inflater, Z_SYNC_FLUSH);
    (void)inflateEnd(&inflater);
    return memcmp(magic, "BAM\1", sizeof magic) == 0;
}

static bool recognize(Source *source, Content *content, Error *error) {
    if (!source_peek(source, BGZF_HEADER_BYTES, error))
        return false;
    if (source->available < BGZF_HEADER_BYTES)
        return true;
    size_t member_size = bgzf_block_size(source->next);
    if (!source_peek(source, member_size, error))
        return false;
    if (member_size > 0 ? first_member_is_bam(source) : memcmp(source->next, "CRAM", MAGIC_BYTES) == 0)
        *content = member_size > 0 ? CONTENT_BINARY : CONTENT_CONVERTED;
    return true;
}

static bool take_for_text(Source *source, Content *content, Error *error) {
    (void)source, (void)error;
    *content = CONTENT_TEXT;
    return true;
}

Converter bam_converter(const CramSettings *settings) {
    return (Converter){settings, settings ? recognize : take_for_text, cram_input_open, cram_input_convert,
                       cram_input_close};
}

static bool fail_as_damaged(const BamStream *bam, Error *error) {
    return file_stamp_check(&stream_source(bam->stream)->stamp, error) &&
           FAIL(error, "%s is truncated or damaged after record %" PRIu64 "; copy it again", bam->name, bam->count);
}

/* Moves the view, and what follows it, before the next block's bytes. */
static bool take_block(BamStream *bam, bool *ended, Error *error) {
    Block *block;
    if (!stream_take(bam->stream, &block, error))
        return false;
    *ended = !block;
    if (!block)
        return !stream_source(bam->stream)->lacks_end_block || gzip_fail(GZIP_NO_END_BLOCK, bam->name, error);
    char *start = block_prepend(block, bam->view.next, bam->view.size + bam->following, error);
    if (!start)
        return false;
    block_release(bam->block);
    bam->block = block;
    bam->view.next = start;
    bam->following += block->size;
    return true;
}

/* Replaces the buffer's bytes. It grows only as they come, so a damaged size costs no memory. */
static bool read_bytes(BamStream *bam, size_t size, Buffer *bytes, Error *error) {
    for (bytes->size = 0; bytes->size < size;) {
        bool ended = false;
        if (bam->following == 0 && !take_block(bam, &ended, error))
            return false;
        if (ended)
            return fail_as_damaged(bam, error);
        size_t count = size - bytes->size < bam->following ? size - bytes->size : bam->following;
        if (!buffer_append(bytes, bam->view.next, count, error))
            return false;
        bam->view.next += count;
        bam->following -= count;
    }
    return true;
}

static bool read_word(BamStream *bam, uint32_t *word, Error *error) {
    for (bool ended = false; bam->following < sizeof *word;)
        if (!take_block(bam, &ended, error) || (ended && !fail_as_damaged(bam, error)))
            return false;
    memcpy(word, bam->view.next, sizeof *word);
    bam->view.next += sizeof *word;
    bam->following -= sizeof *word;
    return true;
}

/* Reads a size and as many bytes, and adds a NUL. */
static bool read_text_field(BamStream *bam, Buffer *text, Error *error) {
    uint32_t size = 0;
    return read_word(bam, &size, error) && read_bytes(bam, size, text, error) && buffer_append(text, "", 1, error);
}

static bool add_lines(BamStream *bam, const char *text, Error *error) {
    for (const char *line = text + strspn(text, "\r\n"); *line; line += strspn(line, "\r\n")) {
        size_t length = strcspn(line, "\r\n");
        if (!buffer_append(&bam->header, line, length, error) || !buffer_append(&bam->header, "\n", 1, error))
            return false;
        bam->contig_count += starts_with(line, "@SQ\t");
        line += length;
    }
    return true;
}

/* BAM lists the contigs after its text, which then needn't. */
static bool read_bam_header(BamStream *bam, Buffer *text, Error *error) {
    uint32_t magic = 0, count = 0;
    if (!read_word(bam, &magic, error) || !read_text_field(bam, text, error) || !add_lines(bam, text->data, error) ||
        !read_word(bam, &count, error))
        return false;
    bool are_listed = bam->contig_count > 0;
    for (uint32_t i = 0, length = 0; i < count; i++) {
        char line[2048];
        if (!read_text_field(bam, text, error) || !read_word(bam, &length, error))
            return false;
        (void)snprintf(line, sizeof line, "@SQ\tSN:%.2000s\tLN:%u", text->data, length);
        if (!are_listed && !add_lines(bam, line, error))
            return false;
    }
    return bam->contig_count == count ||
           FAIL(error, "%s has %u @SQ lines for %u contigs; mend it with `samtools reheader`", bam->name,
                bam->contig_count, count);
}

bool bam_stream_start(BamStream *bam, Stream *stream, Error *error) {
    *bam = (BamStream){.stream = stream, .name = stream_source(stream)->name};
    const char *converted = stream_header_lines(stream);
    Buffer text = {0};
    bool done = converted ? add_lines(bam, converted, error) : read_bam_header(bam, &text, error);
    buffer_free(&text);
    if (!done || !buffer_append(&bam->header, "", 1, error))
        return false;
    bam->header.size--;
    return true;
}

static bool holds_its_fields(const char *record) {
    BamCore core = record_core(record);
    size_t size = sizeof core + core.name_size + core.cigar_length * sizeof(uint32_t) + core.length +
                  ((size_t)core.length + 1) / 2;
    return core.name_size > 0 && size <= record_size(record) && record_name(record)[core.name_size - 1] == '\0';
}

/* Brings whole records of the block into view. */
static bool view_records(BamStream *bam, Error *error) {
    const char *start = bam->view.next + bam->view.size, *record = start, *end = start + bam->following;
    for (const char *fetched = start; (size_t)(end - record) >= sizeof(BamCore) && record - start < TAKEN_BYTES;) {
        for (; fetched - record < PREFETCHED_BYTES; fetched += CACHE_LINE) /* another core wrote the block */
            prefetch(fetched);
        size_t size = record_size(record);
        if (size <= MAX_BAM_RECORD_BYTES && size > (size_t)(end - record))
            break;
        if (size > MAX_BAM_RECORD_BYTES || !holds_its_fields(record))
            return fail_as_damaged(bam, error);
        record += size;
        bam->count++;
    }
    bam->view.size += (size_t)(record - start);
    bam->following = (size_t)(end - record);
    return true;
}

bool bam_stream_widen(BamStream *bam, Error *error) {
    size_t size = bam->view.size;
    for (bool ended = false; !ended;) {
        if (bam->following > 0 && !view_records(bam, error))
            return false;
        if (bam->view.size > size)
            return true;
        if (!take_block(bam, &ended, error))
            return false;
    }
    return bam->following == 0 || fail_as_damaged(bam, error);
}

bool bam_stream_take(BamStream *bam, Buffer *records, Error *error) {
    BamRecords *view = &bam->view;
    if (!bam_stream_widen(bam, error))
        return false;
    if (view->size == 0)
        return true;
    if (!buffer_append(records, view->next, view->size, error))
        return false;
    *view = (BamRecords){view->next + view->size, 0};
    return true;
}

void bam_stream_free(BamStream *bam) {
    buffer_free(&bam->header);
}
