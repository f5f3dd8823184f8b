/* Copies a source into a pipe, for a library that wants a descriptor: the source may already have been peeked at, and
 * reading it can still be cancelled. */
#pragma once
#include <pthread.h>

#include "support/bgzf_format.h"
#include "support/stream/source.h"

enum { PIPE_TAIL_BYTES = BGZF_END_BLOCK_BYTES }; /* holds BAM's and CRAM's end markers */

/* Zeroed, it has not started. */
typedef struct {
    Source *source;
    int sink;
    pthread_t thread;
    bool running;

    /* These may be read after source_pipe_finish. */
    bool failed; /* the source could not be read */
    Error error;
    uint8_t tail[PIPE_TAIL_BYTES]; /* the last bytes copied */
} SourcePipe;

/* The caller closes `*descriptor`. */
MUST_CHECK bool source_pipe_start(SourcePipe *copy, Source *source, int *descriptor, Error *error);

/* Waits for the copy to end. Close the descriptor first, and cancel the source unless its end is wanted. */
void source_pipe_finish(SourcePipe *copy);
