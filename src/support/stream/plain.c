/* Text that isn't compressed. */
#include "decoder.h"

enum { PLAIN_FILE_THREADS = 4 }; /* one copies and scans 1.7 to 5 GB/s out of the page cache */

typedef struct {
    int64_t claimed_bytes;
} FileState;

static bool claim_range(Decoding *decoding, void *argument, Error *error) {
    BlockJob *job = argument;
    FileState *state = decoding->state;
    if (!block_queue_reserve(decoding->queue, &job->block, 1, error))
        return false;
    int64_t start = source_position(decoding->source) + state->claimed_bytes;
    int64_t left = decoding->source->size > start ? decoding->source->size - start : 0;
    int64_t size = left < BLOCK_BYTES ? left : BLOCK_BYTES;
    job->block->size = (size_t)size;
    job->block->file_position = start + size;
    state->claimed_bytes += size;
    decoding->ended = size == left;
    return true;
}

static bool read_range(const Decoding *decoding, void *argument, Error *error) {
    Block *block = ((BlockJob *)argument)->block;
    int64_t start = block->file_position - (int64_t)block->size;
    return source_read_at(decoding->source, block->text, block->size, start, error) && block_publish(block, error);
}

const Decoder PLAIN_FILE_DECODER = {.max_threads = PLAIN_FILE_THREADS,
                                    .state_size = sizeof(FileState),
                                    .job_size = sizeof(BlockJob),
                                    .claim = claim_range,
                                    .decode = read_range};

static bool read_pipe(Decoding *decoding, void *argument, Error *error) {
    BlockJob *job = argument;
    if (!block_queue_reserve(decoding->queue, &job->block, 1, error) ||
        !source_read(decoding->source, job->block->text, BLOCK_BYTES, &job->block->size, error))
        return false;
    decoding->ended = job->block->size < BLOCK_BYTES;
    return true;
}

const Decoder PLAIN_PIPE_DECODER = {
    .max_threads = 2, .job_size = sizeof(BlockJob), .claim = read_pipe, .decode = publish_job};
