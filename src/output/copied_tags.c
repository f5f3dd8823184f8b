#include "copied_tags.h"

#include "batch/base_tags.h"
#include "batch/text_tags.h"
#include "put.h"

static const char EMPTY_RECORD[] = "*\t4\t*\t0\t0\t*\t*\t0\t0\t*\t*";

static bool append_ready(CopiedTags *tags, const void *bytes, size_t size, Error *error) {
    Buffer *ready = &tags->ready;
    uint32_t stated = (uint32_t)size;
    if (!buffer_reserve(ready, sizeof stated + size + READ_TEXT_SLACK, error))
        return false;
    put_bytes(put_bytes(ready->data + ready->size, &stated, sizeof stated), bytes, size);
    ready->size += sizeof stated + size;
    return true;
}

/* Such as RX and QX, whose BAM form is quickly made. Returns its size, or 0 if a tag is of another type. */
static size_t convert_text_tags(char *start, const char *text, size_t size) {
    char *out = start;
    const size_t opening = strlen("\tRX:Z:");
    for (const char *tag = text, *end = text + size, *next; tag < end; tag = next) {
        if (tag[strlen("\tRX:")] != 'Z')
            return 0;
        next = end_of_tag(tag, end);
        out = put_char(put_bytes(out, tag + 1, 2), 'Z');
        out = put_char(put_bytes(out, tag + opening, (size_t)(next - tag) - opening), '\0');
    }
    return (size_t)(out - start);
}

static bool append_as_bam(CopiedTags *tags, const char *text, size_t size, Error *error) {
    if (!buffer_reserve(&tags->line, sizeof EMPTY_RECORD + size, error))
        return false;
    size_t converted = convert_text_tags(tags->line.data, text, size);
    if (converted)
        return append_ready(tags, tags->line.data, converted, error);
    if (!tags->header)
        tags->header = sam_hdr_init();
    if (!tags->parsed)
        tags->parsed = bam_init1();
    if (!tags->header || !tags->parsed)
        return FAIL(error, "out of host memory while copying tags");
    char *end = put_bytes(PUT_LITERAL(tags->line.data, EMPTY_RECORD), text, size);
    *end = '\0';
    kstring_t line = {.l = (size_t)(end - tags->line.data), .m = tags->line.capacity, .s = tags->line.data};
    if (sam_parse1(&line, tags->header, tags->parsed) < 0)
        return FAIL(error, "BAM can't hold a read's tags (%.*s); run without -C", (int)size - 1, text + 1);
    return append_ready(tags, bam_get_aux(tags->parsed), (size_t)bam_get_l_aux(tags->parsed), error);
}

static BaseRange shown_range(const FormatContext *context, uint32_t number, int record) {
    const Placement *primary = primary_of(&context->results, number);
    Sequence whole = sequence_of(&context->batch, number);
    Sequence shown = shown_sequence(context, whole, primary ? primary + record : NULL);
    return (BaseRange){(uint32_t)whole.length, (uint32_t)(shown.letters - whole.letters), (uint32_t)shown.length,
                       shown.reverse};
}

bool copied_tags_prepare(CopiedTags *tags, const FormatContext *context, uint32_t number, Error *error) {
    const Read *read = &batch_reads(&context->batch)[number];
    const char *given = read_text(&context->batch, read) + read->tags;
    bool fits = has_base_tags(given, read->tags_length);
    bool ok = !fits || buffer_reserve(&tags->fitted, read->tags_length, error);
    tags->ready.size = 0;
    for (int record = 0, count = count_records(&context->results, number); ok && record < count; record++) {
        const char *text = fits ? tags->fitted.data : given;
        size_t size =
            fits ? fit_base_tags(given, read->tags_length, shown_range(context, number, record), tags->fitted.data)
                 : read->tags_length;
        ok = context->binary ? append_as_bam(tags, text, size, error) : append_ready(tags, text, size, error);
    }
    return ok;
}

void copied_tags_free(CopiedTags *tags) {
    buffer_free(&tags->ready);
    buffer_free(&tags->fitted);
    buffer_free(&tags->line);
    sam_hdr_destroy(tags->header);
    bam_destroy1(tags->parsed);
}
