/* Makes a batch of reads out of cut BAM records. */
#pragma once
#include "bam_reads.h"

/* Each read is as it was sequenced. Threads may do so at once. */
MUST_CHECK bool parse_bam_reads(const BamReads *file, CutBamReads *cut, uint32_t count, ReadBatch *batch, Error *error);
