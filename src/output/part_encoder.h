/* Turns sorted parts into SAM's or BAM's bytes: each thread formats, deflates and indexes a part by itself. */
#pragma once
#include "bam_index.h"
#include "batch/sorted_part.h"
#include "output/gpu_deflater.h"
#include "output/output_options.h"

typedef struct {
    Buffer bytes;
    BamIndex index; /* of those bytes, in a BAM */
} EncodedPart;

/* `header` is SAM's text. `gpus` has an entry a thread, which deflates unless it is NULL; or is NULL itself.
 * Borrows those entries. The caller owns the result. */
typedef struct PartEncoder PartEncoder;
MUST_CHECK PartEncoder *part_encoder_new(const OutputOptions *options, const Reference *reference, const char *header,
                                         GpuDeflater *const *gpus, Error *error);

/* Accepts NULL. */
void part_encoder_free(PartEncoder *encoder);

/* Threads may call it at once. */
MUST_CHECK bool part_encoder_run(PartEncoder *encoder, const SortedPart *part, Error *error);

/* The encoder's, until the slot's next part. */
EncodedPart *part_encoder_result(PartEncoder *encoder, int slot);
