/* A read's own tags, which it carries as SAM's text, each after a tab. */
#pragma once
#include "batch/reads.h"

/* `tag` is its tab, and `end` that of all the tags. */
static inline const char *end_of_tag(const char *tag, const char *end) {
    const char *tab = memchr(tag + 1, '\t', (size_t)(end - tag - 1));
    return tab ? tab : end;
}

/* The value of its RG tag, or NULL when it has none. */
static inline const char *own_read_group(const ReadBatch *batch, const Read *read, size_t *length) {
    static const char OPENING[] = "\tRG:Z:";
    const char *tags = read_text(batch, read) + read->tags;
    const char *tag = read->tags_length ? memmem(tags, read->tags_length, OPENING, strlen(OPENING)) : NULL;
    if (!tag)
        return NULL;
    *length = (size_t)(end_of_tag(tag, tags + read->tags_length) - tag) - strlen(OPENING);
    return tag + strlen(OPENING);
}
