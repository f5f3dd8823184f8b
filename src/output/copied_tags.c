#include "copied_tags.h"

#include "put.h"

static const char EMPTY_RECORD[] = "*\t4\t*\t0\t0\t*\t*\t0\t0\t*\t*";

static bool is_listed(const char *name, const char *names) {
    for (; *names; names += 2)
        if (name[0] == names[0] && name[1] == names[1])
            return true;
    return false;
}

static bool convert(CopiedTags *tags, size_t line_size, Error *error) {
    if (!tags->header)
        tags->header = sam_hdr_init();
    if (!tags->parsed)
        tags->parsed = bam_init1();
    if (!tags->header || !tags->parsed)
        return FAIL(error, "out of host memory while copying tags");
    kstring_t line = {.l = line_size, .m = tags->line.capacity, .s = tags->line.data};
    if (sam_parse1(&line, tags->header, tags->parsed) < 0)
        return FAIL(error, "BAM can't hold a read's tags (%.200s); run without -C", tags->bytes + 1);
    tags->bytes = (const char *)bam_get_aux(tags->parsed);
    tags->size = (size_t)bam_get_l_aux(tags->parsed);
    return true;
}

bool copied_tags_set(CopiedTags *tags, const char *text, size_t size, const char *dropped, bool binary, Error *error) {
    if (!buffer_reserve(&tags->line, sizeof EMPTY_RECORD + size, error))
        return false;
    char *out = PUT_LITERAL(tags->line.data, EMPTY_RECORD);
    tags->bytes = out;
    for (const char *end = text + size, *next = NULL; text < end; text = next) {
        next = memchr(text + 1, '\t', (size_t)(end - text - 1));
        next = next ? next : end;
        if (!is_listed(text + 1, dropped))
            out = put_bytes(out, text, (size_t)(next - text));
    }
    *out = '\0';
    tags->size = (size_t)(out - tags->bytes);
    return !binary || convert(tags, (size_t)(out - tags->line.data), error);
}

void copied_tags_free(CopiedTags *tags) {
    buffer_free(&tags->line);
    sam_hdr_destroy(tags->header);
    bam_destroy1(tags->parsed);
}
