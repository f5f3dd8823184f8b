#include "unaligned_reads.h"

#include "batch/base_tags.h"
#include "put.h"

static const char SEPARATORS[] = "@\n\n+\n\n";

/* Joins the field's lines, if it is wrapped. */
static char *put_field(char *out, const char *field, uint32_t count, bool is_wrapped) {
    if (!is_wrapped)
        return put_char(put_bytes(out, field, count), '\n');
    for (const char *end = out + count; out < end; field++)
        if (*field > ' ')
            *out++ = *field;
    return put_char(out, '\n');
}

/* Up to its line end. It may repeat the name. */
static char *put_plus_line(char *out, const OriginalRead *original) {
    const char *end = original->text + original->qualities;
    const char *plus = memchr(original->text + original->bases, '+', original->qualities - original->bases);
    while (end[-1] == '\n' || end[-1] == '\r')
        end--;
    return put_char(put_bytes(out, plus, (size_t)(end - plus)), '\n');
}

static bool append_original(const ReadBatch *batch, uint32_t number, uint32_t tail, Buffer *out, Error *error) {
    const Read *read = &batch_reads(batch)[number];
    const OriginalRead *original = &batch->originals[number];
    size_t most = sizeof SEPARATORS + original->header_length + read->tags_length + original->qualities +
                  2 * (size_t)original->length;
    if (!buffer_reserve(out, most, error))
        return false;
    uint32_t length = tail ? original->first_base + read->length - tail : original->length;
    char *end = put_bytes(out->data + out->size, original->text, 1 + (size_t)original->header_length);
    if (original->needs_tags)
        end = put_bytes(end, read_text(batch, read) + read->tags, read->tags_length);
    end = put_field(put_char(end, '\n'), original->text + original->bases, length, original->is_wrapped);
    if (original->qualities)
        end =
            put_field(put_plus_line(end, original), original->text + original->qualities, length, original->is_wrapped);
    out->size = (size_t)(end - out->data);
    return true;
}

/* For a read from BAM or CRAM, whose tags become the comment. */
static bool append_parsed(const ReadBatch *batch, uint32_t number, uint32_t tail, Buffer *out, Error *error) {
    const Read *read = &batch_reads(batch)[number];
    const char *text = read_text(batch, read);
    BaseRange kept = {.length = read->length, .count = read->length - tail};
    if (!buffer_reserve(out, sizeof SEPARATORS + read->name_length + read->tags_length + 2 * (size_t)kept.count, error))
        return false;
    bool has_qualities = read->qualities != NO_QUALITIES;
    char *end = put_char(out->data + out->size, has_qualities ? '@' : '>');
    end = put_bytes(end, text + read->name, read->name_length);
    end += fit_base_tags(text + read->tags, read->tags_length, kept, end);
    end = put_field(put_char(end, '\n'), text + read->bases, kept.count, false);
    if (has_qualities)
        end = put_field(PUT_LITERAL(end, "+\n"), text + read->qualities, kept.count, false);
    out->size = (size_t)(end - out->data);
    return true;
}

bool append_unaligned_read(const ReadBatch *batch, const BatchResults *results, uint32_t number,
                           const OutputOptions *options, Buffer *out, Error *error) {
    uint32_t tail = options->unaligned_trim ? results->reads[number].tail_length : 0;
    return (batch->originals ? append_original : append_parsed)(batch, number, tail, out, error);
}
