/* A stream taken a block at a time, with no copy. */
#pragma once
#include "support/stream.h"
#include "support/stream/block_queue.h"
#include "support/stream/source.h"

struct CardLender;

enum { MAX_DECODER_THREADS = 12 }; /* they inflate more than a GPU takes, even from a file that holds both mates */

typedef enum {
    CONTENT_TEXT,
    CONTENT_BINARY,    /* inflated like text, but not inspected */
    CONTENT_CONVERTED, /* binary too, and the converter's to decode */
} Content;

/* Tells binary formats from text, and decodes one of them on the stream's own thread. */
typedef struct {
    const void *settings; /* for `open` */
    /* Looks at the first bytes, and consumes none. `*content` starts as text. */
    bool (*recognize)(Source *source, Content *content, Error *error);
    /* Reads the header, and fills `header_lines` with text that ends in a NUL. NULL on failure. */
    void *(*open)(const void *settings, Source *source, int threads, Buffer *header_lines, Error *error);
    /* Publishes the rest of the file. */
    bool (*convert)(void *file, BlockQueue *queue, Error *error);
    void (*close)(void *file);
} Converter;

/* As stream_open. `lender`, `inspect` and `converter` may each be NULL. */
MUST_CHECK Stream *stream_open_blocks(const char *path, Replay *replay, int threads, struct CardLender *lender,
                                      BlockInspector *inspect, const Converter *converter, Error *error);

/* `*block` is NULL at the end, and never empty. The caller releases it; it is freed when the stream is closed. At the
 * end, it is for the caller to judge the source's `lacks_end_block`. */
MUST_CHECK bool stream_take(Stream *stream, Block **block, Error *error);

/* Both wait for the file's first bytes. The lines are the converter's, or NULL when it hasn't opened the file. */
Content stream_content(Stream *stream);
const char *stream_header_lines(Stream *stream);

const Source *stream_source(const Stream *stream);
BlockQueue *stream_queue(Stream *stream);

/* Whether the run is waiting for this stream, which should then spend more CPU time if that makes it faster. */
void stream_hurry(Stream *stream, bool hurries);

/* From any thread: makes the stream fail promptly. */
void stream_cancel(Stream *stream);
