/* A stream taken a block at a time, with no copy. */
#pragma once
#include "support/stream/block_queue.h"
#include "support/stream/source.h"
#include "support/stream.h"

/* As stream_open. With `inspect`, which may be NULL, the file is one of reads, and BAM and CRAM become FASTQ. */
MUST_CHECK Stream *stream_open_inspected(const char *path, int threads, BlockInspector *inspect, Error *error);

/* `*block` is NULL at the end, and never empty. The caller releases it; it is freed when the stream is closed. At the
 * end, it is for the caller to judge the source's `lacks_end_block`. */
MUST_CHECK bool stream_take(Stream *stream, Block **block, Error *error);

/* Waits for the file's first bytes. The @RG and @CO lines of BAM or CRAM, or NULL for any other file. */
const char *stream_header_lines(Stream *stream);

const Source *stream_source(const Stream *stream);
BlockQueue *stream_queue(Stream *stream);

/* From any thread: makes the stream fail promptly. */
void stream_cancel(Stream *stream);
