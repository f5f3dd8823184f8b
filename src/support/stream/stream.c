/* Chooses a file's decoder, and runs it on threads that read ahead of the consumer. */
#include "support/stream/stream_blocks.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "decoder.h"
#include "file_format.h"
#include "support/stream/gzip_member.h"

enum { BLOCKS_A_CHECK = 256 }; /* for a change to the file, which on a network file system costs a round trip */

struct Stream {
    Source *source;
    BlockQueue *queue;
    int threads;
    Converter converter; /* zeroed for none */
    StreamCards cards;
    bool started;
    pthread_t first_thread;
    sem_t header_known; /* posted once the next two are final */
    Content content;
    Buffer header_lines;

    atomic_bool checked_late; /* gzip, whose CRC may lie far ahead of the text in use */
    atomic_bool hurries;
    uint64_t blocks_taken;
    atomic_int_fast64_t file_position;
    Block *block; /* the one that stream_read is in */
    size_t block_offset;
};

typedef struct {
    const Decoder *decoder;
    Decoding decoding;
    pthread_mutex_t claim_lock;
} DecoderPool;

static bool decode_pieces(DecoderPool *pool, void *job, Error *error) {
    for (;;) {
        pthread_mutex_lock(&pool->claim_lock);
        bool ended = pool->decoding.ended;
        bool claimed = !ended && pool->decoder->claim(&pool->decoding, job, error);
        pool->decoding.ended |= !claimed;
        pthread_mutex_unlock(&pool->claim_lock);
        if (!claimed)
            return ended;
        if (!pool->decoder->decode(&pool->decoding, job, error))
            return false;
    }
}

static void *run_decoder_thread(void *argument) {
    DecoderPool *pool = argument;
    Error error;
    void *job = allocate_zeroed(1, pool->decoder->job_size, &error);
    if (!job || !decode_pieces(pool, job, &error))
        block_queue_fail(pool->decoding.queue, &error);
    if (job && pool->decoder->free_job)
        pool->decoder->free_job(job);
    free(job);
    return NULL;
}

static bool run_decoder(Stream *stream, const Decoder *decoder, Error *error) {
    DecoderPool pool = {.decoder = decoder,
                        .decoding = {stream->source, stream->queue, &stream->cards,
                                     allocate_zeroed(1, decoder->state_size, error), &stream->hurries, false},
                        .claim_lock = PTHREAD_MUTEX_INITIALIZER};
    if (!pool.decoding.state)
        return false;
    pthread_t others[MAX_DECODER_THREADS];
    int count = 0;
    /* This thread works too, so a thread that can't be started only costs time. */
    while (count + 1 < stream->threads && count + 1 < decoder->max_threads &&
           pthread_create(&others[count], NULL, run_decoder_thread, &pool) == 0)
        count++;
    run_decoder_thread(&pool);
    while (count > 0)
        pthread_join(others[--count], NULL);
    stream_cards_give_back(&stream->cards);
    free(pool.decoding.state);
    return block_queue_check(stream->queue, error);
}

static bool decode_file(Stream *stream, Error *error) {
    Source *source = stream->source;
    if (!source_peek(source, BGZF_HEADER_BYTES, error))
        return false;
    if (source->available < 2 || memcmp(source->next, "\x1f\x8b", 2) != 0)
        return run_decoder(stream, source->size > 0 ? &PLAIN_FILE_DECODER : &PLAIN_PIPE_DECODER, error);
    if (source->available >= BGZF_HEADER_BYTES && bgzf_block_size(source->next) > 0 &&
        !run_decoder(stream, &BGZF_DECODER, error))
        return false;
    stream->checked_late = source->available > 0;
    return source->available == 0 || run_decoder(stream, &GZIP_DECODER, error);
}

static void *run_stream(void *argument) {
    Stream *stream = argument;
    const Converter *converter = &stream->converter;
    Error error;
    bool ok = !converter->recognize || converter->recognize(stream->source, &stream->content, &error);
    bool converts = stream->content == CONTENT_CONVERTED;
    void *converted = NULL;
    if (converts) {
        converted =
            converter->open(converter->settings, stream->source, stream->threads, &stream->header_lines, &error);
        ok = converted != NULL;
    }
    if (stream->content == CONTENT_BINARY)
        block_queue_stop_inspecting(stream->queue);
    if (!ok)
        buffer_free(&stream->header_lines);
    sem_post(&stream->header_known);
    if (ok && (converts ? converter->convert(converted, stream->queue, &error) : decode_file(stream, &error)))
        block_queue_finish(stream->queue);
    else
        block_queue_fail(stream->queue, &error);
    if (converted)
        converter->close(converted);
    return NULL;
}

/* The stream's threads take no signals, however the program deals with them later. */
static bool start_reading(Stream *stream, Error *error) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int status = pthread_create(&stream->first_thread, NULL, run_stream, stream);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    stream->started = status == 0;
    return stream->started ||
           FAIL(error, "cannot start a thread to read %s: %s", stream->source->name, strerror(status));
}

Stream *stream_open_blocks(const char *path, Replay *replay, int threads, CardLender *lender, BlockInspector *inspect,
                           const Converter *converter, Error *error) {
    Stream *stream = allocate_zeroed(1, sizeof *stream, error);
    if (!stream)
        return NULL;
    stream->threads = threads;
    stream->converter = converter ? *converter : (Converter){0};
    stream_cards_init(&stream->cards, lender);
    sem_init(&stream->header_known, 0, 0);
    stream->source = source_open(path, replay, error);
    stream->queue = stream->source ? block_queue_new(inspect, error) : NULL;
    if (!stream->queue || !start_reading(stream, error)) {
        stream_close(stream);
        return NULL;
    }
    return stream;
}

Stream *stream_open(const char *path, int threads, Error *error) {
    return stream_open_blocks(path, NULL, threads, NULL, NULL, NULL, error);
}

bool stream_take(Stream *stream, Block **block, Error *error) {
    const FileStamp *stamp = &stream->source->stamp;
    *block = NULL;
    do {
        block_release(*block);
        if (!block_queue_take(stream->queue, block, error)) {
            (void)!file_stamp_check(stamp, error); /* a change looks like damage, and is the cause to name */
            return false;
        }
        stream->file_position = *block ? (*block)->file_position : stream->source->size;
    } while (*block && (*block)->size == 0);
    if (!*block || ++stream->blocks_taken % BLOCKS_A_CHECK == 0)
        return file_stamp_check(stamp, error);
    if (stream->blocks_taken > 1 || stream->content != CONTENT_TEXT)
        return true;
    /* SAM is text, and a file of header lines starts like it. */
    return (!stream->converter.recognize && (*block)->text[0] == '@') ||
           refuse_known_format(stream->source->name, (*block)->text, (*block)->size, error);
}

bool stream_read(Stream *stream, char *bytes, size_t capacity, size_t *count, Error *error) {
    *count = 0;
    if (!stream->block || stream->block_offset == stream->block->size) {
        block_release(stream->block);
        stream->block_offset = 0;
        if (!stream_take(stream, &stream->block, error))
            return false;
    }
    if (!stream->block)
        return !stream->source->lacks_end_block || gzip_fail(GZIP_NO_END_BLOCK, stream->source->name, error);
    size_t left = stream->block->size - stream->block_offset;
    *count = left < capacity ? left : capacity;
    memcpy(bytes, stream->block->text + stream->block_offset, *count);
    stream->block_offset += *count;
    return true;
}

bool stream_fail_in_text(const Stream *stream, Error *error) {
    Error problem = *error;
    return stream->checked_late &&
           FAIL(error, "%s (but first try `gzip -t`, as a damaged file looks like this too)", problem.message);
}

double stream_progress(const Stream *stream) {
    int64_t size = stream->source->size, position = stream->file_position;
    if (size < 0)
        return -1;
    return position < size ? (double)position / (double)size : 1;
}

Content stream_content(Stream *stream) {
    while (sem_wait(&stream->header_known) != 0)
        continue;
    sem_post(&stream->header_known);
    return stream->content;
}

const char *stream_header_lines(Stream *stream) {
    return stream_content(stream) == CONTENT_CONVERTED ? stream->header_lines.data : NULL;
}

const Source *stream_source(const Stream *stream) {
    return stream->source;
}

BlockQueue *stream_queue(Stream *stream) {
    return stream->queue;
}

void stream_hurry(Stream *stream, bool hurries) {
    stream->hurries = hurries;
}

void stream_cancel(Stream *stream) {
    Error error;
    error_set(&error, "reading %s was cancelled", stream->source->name);
    block_queue_fail(stream->queue, &error);
    source_cancel(stream->source);
}

void stream_close(Stream *stream) {
    if (!stream)
        return;
    if (stream->source && stream->started) {
        stream_cancel(stream);
        pthread_join(stream->first_thread, NULL);
    }
    block_queue_free(stream->queue);
    source_close(stream->source);
    buffer_free(&stream->header_lines);
    sem_destroy(&stream->header_known);
    free(stream);
}
