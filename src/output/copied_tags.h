/* The tags that a read brings with it. */
#pragma once
#include <htslib/sam.h>

#include "record_fields.h"
#include "support/buffer.h"

/* Zeroed, it is ready. */
typedef struct {
    const char *text; /* the read's */
    size_t text_size;
    bool binary, has_base_tags;
    Buffer fitted, line;
    sam_hdr_t *header; /* these two let htslib turn text into BAM's form */
    bam1_t *parsed;
    const char *bytes; /* the result, until the next call */
    size_t size;
} CopiedTags;

/* Borrows `text`, which is SAM fields, each after a tab. With `binary`, the result is in BAM's form. */
MUST_CHECK bool copied_tags_set(CopiedTags *tags, const char *text, size_t size, bool binary, Error *error);

/* Makes the result that for one of the read's records: per-base tags follow its SEQ. It grows no larger than it was
 * set. */
MUST_CHECK bool copied_tags_fit(CopiedTags *tags, const Fields *fields, uint32_t read_length, Error *error);
void copied_tags_free(CopiedTags *tags);
