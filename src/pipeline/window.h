/* A stretch of an input that every shard reads whole, so that all learn the same from it. An input's first reads are
 * one, and each later check of its insert models has one. */
#pragma once
#include <stdatomic.h>

#include "align/insert_inference.h"
#include "input/reader.h"

enum { WINDOW_READS = 2 * INSERT_SAMPLE_PAIRS };

/* Lasts while anything holds it: the cutter, a check, or a parcel that has some of its reads. */
typedef struct {
    atomic_int holders;
    uint64_t first_read; /* how many reads the input has before it */
    double progress;     /* as reader_progress, after it */
    ReadChunk *chunk;
    ReadBatch reads; /* borrows the chunk's arrays; may be empty */
    ReadBatch pairs; /* a trial's choice of them; owns its list of reads */
} Window;

/* Cuts and parses the input's next reads, whatever its stop. The caller holds the result. */
MUST_CHECK Window *window_read(Reader *reader, Error *error);
Window *window_hold(Window *window);

/* From any thread, while the reader is open. Accepts NULL. */
void window_release(Window *window);
