/* The output's header. */
#pragma once
#include "index/index.h"
#include "output/output_options.h"
#include "support/buffer.h"

/* Appends SAM's text; for BAM, with the binary framing and list of contigs around it. */
MUST_CHECK bool append_header(const OutputOptions *options, const Index *index, const char *given, Buffer *out,
                              Error *error);

/* BAM's header is the first of these, around SAM's text, and then the second for each contig. */
MUST_CHECK bool append_bam_opening(const Buffer *text, size_t contigs, Buffer *out, Error *error);
MUST_CHECK bool append_bam_contig(const char *name, int32_t length, Buffer *out, Error *error);

/* The line @PG. */
MUST_CHECK bool append_program_line(const OutputOptions *options, const char *id, Buffer *out, Error *error);

/* SAM's text, whatever the format. */
MUST_CHECK bool append_header_lines(const OutputOptions *options, const Index *index, const char *given, Buffer *out,
                                    Error *error);
