/* The text of the reads that --unaligned gives back. */
#pragma once
#include "batch/placement.h"
#include "batch/reads.h"
#include "output/output_options.h"

/* Appends read `number` of the batch as FASTQ, or as FASTA when it has no qualities. */
MUST_CHECK bool append_unaligned_read(const ReadBatch *batch, const BatchResults *results, uint32_t number,
                                      const OutputOptions *options, Buffer *out, Error *error);
