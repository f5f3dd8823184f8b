/* The tags that a read brings with it. */
#pragma once
#include <htslib/sam.h>

#include "support/buffer.h"

/* Zeroed, it is ready. */
typedef struct {
    Buffer line;
    sam_hdr_t *header; /* these two let htslib turn text into BAM's form */
    bam1_t *parsed;
    const char *bytes; /* the result, until the next call */
    size_t size;
} CopiedTags;

/* `text` is SAM fields, each after a tab. With `binary`, the result is in BAM's form. */
MUST_CHECK bool copied_tags_set(CopiedTags *tags, const char *text, size_t size, bool binary, Error *error);
void copied_tags_free(CopiedTags *tags);
