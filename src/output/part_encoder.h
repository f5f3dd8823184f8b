/* Writes a finished sort. Threads load, spell, deflate and index a part each, and whichever finds the next part of the
 * file ready writes it. */
#pragma once
#include "bam_index.h"
#include "output/output.h"

/* Called for one part at a time, in order. For CRAM the bytes are BAM records. `piece` indexes them in a BAM. */
typedef bool PartWriter(void *context, const Buffer *bytes, BamIndex *piece, Error *error);

/* What sort_new must leave room for. */
int sorted_reserve(OutputFormat format);

/* `header` is SAM's text. `gpus` has an entry a thread, which deflates unless it is NULL; or is NULL itself. */
MUST_CHECK bool write_sorted(RecordSort *sort, const OutputOptions *options, const Reference *reference,
                             const char *header, GpuDeflater *const *gpus, PartWriter *write, void *context,
                             Error *error);
