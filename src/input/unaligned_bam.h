/*
 * Unaligned BAM and CRAM, turned into FASTQ so that one parser serves every input. Each record's first line is
 *
 *   @name/mate <tab> tag <tab> tag ... <tab> mark
 *
 * A single read is numbered 1, read 1 comes before its read 2, and the mark is a digit, the sum of the MARK_ bits.
 */
#pragma once
#include "support/stream/stream_blocks.h"

enum { MARK_NO_QUALITIES = 1, MARK_FAILED_QC = 2, MARK_LENGTH = 2 /* with its tab */ };

/* Its header lines are the file's @RG and @CO lines. */
extern const Converter UNALIGNED_BAM_CONVERTER;
