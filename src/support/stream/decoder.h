/*
 * A way to turn a file into blocks of text. Each of a stream's threads repeats two steps: it claims the next piece of
 * the file, while no other thread does, and then decodes that piece, while others do the same.
 */
#pragma once
#include "stream_cards.h"
#include "support/stream/stream_blocks.h"

/* What a stream's threads share. */
typedef struct {
    Source *source;
    BlockQueue *queue;
    StreamCards *cards;
    void *state;                /* the decoder's, zeroed at first */
    const atomic_bool *hurries; /* as stream_hurry sets it */
    bool ended;                 /* a claim sets it: the decoder has nothing more to claim */
} Decoding;

typedef struct {
    int max_threads; /* more would only wait */
    size_t state_size, job_size;

    /* `job` is the thread's own, zeroed at first. Every claim that succeeds is followed by a decode. */
    bool (*claim)(Decoding *decoding, void *job, Error *error);
    bool (*decode)(const Decoding *decoding, void *job, Error *error);
    void (*free_job)(void *job); /* what a job points to; may be NULL */
} Decoder;

typedef struct {
    Block *block;
} BlockJob;

/* The second step of a decoder whose claim fills the block: one thread inspects it while another fills the next. */
static inline bool publish_job(const Decoding *decoding, void *job, Error *error) {
    (void)decoding;
    return block_publish(((BlockJob *)job)->block, error);
}

extern const Decoder PLAIN_FILE_DECODER, PLAIN_PIPE_DECODER, GZIP_DECODER;

/* Ends before the end of the file if an ordinary gzip member follows, or if a card is offered, which takes
 * BGZF like any gzip. */
extern const Decoder BGZF_DECODER;
