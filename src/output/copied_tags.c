#include "copied_tags.h"

#include "batch/base_tags.h"
#include "put.h"

static const char EMPTY_RECORD[] = "*\t4\t*\t0\t0\t*\t*\t0\t0\t*\t*";

/* Such as RX and QX, whose BAM form is quickly made. False if a tag is of another type. */
static bool convert_text_tags(CopiedTags *tags, const char *text, size_t size) {
    const size_t opening = strlen("\tRX:Z:");
    char *out = tags->line.data;
    for (const char *tag = text, *end = text + size, *next; tag < end; tag = next) {
        if (tag[strlen("\tRX:")] != 'Z')
            return false;
        next = memchr(tag + 1, '\t', (size_t)(end - tag - 1));
        next = next ? next : end;
        out = put_char(put_bytes(out, tag + 1, 2), 'Z');
        out = put_char(put_bytes(out, tag + opening, (size_t)(next - tag) - opening), '\0');
    }
    tags->bytes = tags->line.data;
    tags->size = (size_t)(out - tags->line.data);
    return true;
}

static bool set_result(CopiedTags *tags, const char *text, size_t size, Error *error) {
    tags->bytes = text;
    tags->size = size;
    if (!tags->binary)
        return true;
    if (!buffer_reserve(&tags->line, sizeof EMPTY_RECORD + size, error))
        return false;
    if (convert_text_tags(tags, text, size))
        return true;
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
    tags->bytes = (const char *)bam_get_aux(tags->parsed);
    tags->size = (size_t)bam_get_l_aux(tags->parsed);
    return true;
}

bool copied_tags_set(CopiedTags *tags, const char *text, size_t size, bool binary, Error *error) {
    tags->text = text;
    tags->text_size = size;
    tags->binary = binary;
    tags->has_base_tags = has_base_tags(text, size);
    return set_result(tags, text, size, error);
}

bool copied_tags_fit(CopiedTags *tags, const Fields *fields, uint32_t read_length, Error *error) {
    if (!tags->has_base_tags)
        return true;
    BaseRange range = {read_length, 0, (uint32_t)fields->length, fields->flags & BAM_FREVERSE};
    if (fields->hard_clips)
        range.first = (uint32_t)clip_length(fields->cigar[range.reverse ? fields->cigar_length - 1 : 0]);
    return buffer_reserve(&tags->fitted, tags->text_size, error) &&
           set_result(tags, tags->fitted.data, fit_base_tags(tags->text, tags->text_size, range, tags->fitted.data),
                      error);
}

void copied_tags_free(CopiedTags *tags) {
    buffer_free(&tags->fitted);
    buffer_free(&tags->line);
    sam_hdr_destroy(tags->header);
    bam_destroy1(tags->parsed);
}
