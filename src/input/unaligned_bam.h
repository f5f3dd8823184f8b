/*
 * Unaligned BAM and CRAM, turned into FASTQ so that one parser serves every input. Each record's first line is
 *
 *   @name/mate <tab> tag <tab> tag ... <tab> mark
 *
 * A single read is numbered 1, read 1 comes before its read 2, and the mark is a digit, the sum of the MARK_ bits.
 */
#pragma once
#include "support/stream/block_queue.h"
#include "support/stream/source.h"

enum { MARK_NO_QUALITIES = 1, MARK_FAILED_QC = 2, MARK_LENGTH = 2 /* with its tab */ };

typedef struct Unaligned Unaligned;

/* Looks at the first bytes, and consumes none. */
MUST_CHECK bool source_is_bam_or_cram(Source *source, bool *is, Error *error);

/* Reads the header, and appends its @RG and @CO lines to `lines`, then a NUL. The caller owns the result. */
MUST_CHECK Unaligned *unaligned_open(Source *source, int threads, Buffer *lines, Error *error);

/* Publishes the whole file's text. */
MUST_CHECK bool unaligned_convert(Unaligned *file, BlockQueue *queue, Error *error);

/* Accepts NULL. */
void unaligned_close(Unaligned *file);
