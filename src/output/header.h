/* The output's header. */
#pragma once
#include "output.h"

/* Appends SAM's text; for BAM, with the binary framing and list of contigs around it. */
MUST_CHECK bool append_header(const OutputOptions *options, const Index *index, Buffer *out, Error *error);

/* SAM's text, whatever the format. */
MUST_CHECK bool append_header_lines(const OutputOptions *options, const Index *index, Buffer *out, Error *error);
