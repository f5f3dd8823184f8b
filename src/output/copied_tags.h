/* The tags that a read brings with it. The host gets them ready for whichever device formats the records. */
#pragma once
#include <htslib/sam.h>

#include "output/format/record_view.h"
#include "support/buffer.h"

/* Zeroed, it can be used. */
typedef struct {
    Buffer ready; /* the result, until the next call; READ_TEXT_SLACK bytes may be read past it */
    Buffer fitted, line;
    sam_hdr_t *header; /* these two let htslib turn text into BAM's form */
    bam1_t *parsed;
} CopiedTags;

/* Gives a read's tags the form that emit_records takes. In each record, per-base tags follow its SEQ. */
MUST_CHECK bool copied_tags_prepare(CopiedTags *tags, const FormatContext *context, uint32_t number, Error *error);
void copied_tags_free(CopiedTags *tags);
