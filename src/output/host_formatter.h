/* Formats reads on the host, one after another, straight into a buffer. */
#pragma once
#include "copied_tags.h"
#include "index/index.h"

/* For a run, as the host sees it, and with no batch yet. Borrows the index. */
FormatContext format_context_of(const OutputOptions *options, const Index *index);

/* Appends the records of the batch's read `number`. Quickest when reads are taken in order. */
MUST_CHECK bool append_records(const FormatContext *context, CopiedTags *copied, uint32_t number, Buffer *out,
                               Error *error);
