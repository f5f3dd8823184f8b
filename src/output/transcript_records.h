/* The BAM file of --transcriptome, whose contigs are the annotation's transcripts. */
#pragma once
#include "batch/reads.h"
#include "genes/projection.h"
#include "output/output_options.h"

MUST_CHECK bool append_transcript_header(const Genes *genes, const OutputOptions *options, Buffer *out, Error *error);

/* Appends a record for each read of each of the projection's hits, with mates side by side. */
MUST_CHECK bool append_transcript_records(const ReadBatch *batch, PlacedFragment fragment, const Genes *genes,
                                          const Projection *projection, Buffer *out, Error *error);
