/* The steps of a Converter that has htslib turn CRAM into BAM's records. Its settings are CramSettings. */
#pragma once
#include "support/stream/stream_blocks.h"

MUST_CHECK void *cram_input_open(const void *settings, Source *source, int threads, Buffer *header, Error *error);
MUST_CHECK bool cram_input_convert(void *context, BlockQueue *queue, Error *error);
void cram_input_close(void *context);
