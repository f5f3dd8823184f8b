#include "stream.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>

#include "buffer.h"
#include "source.h"

struct Stream {
    Source *source;
    bool started, gzip, in_member, needs_end_block;
    struct inflate_state state;
};

Stream *stream_open(const char *path, int threads, Error *error) {
    (void)threads;
    Stream *stream = allocate_zeroed(1, sizeof *stream, error);
    if (stream && !(stream->source = source_open(path, error))) {
        free(stream);
        return NULL;
    }
    return stream;
}

static bool starts_with(const Source *source, const char *magic) {
    return source->available >= strlen(magic) && memcmp(source->next, magic, strlen(magic)) == 0;
}

static bool start(Stream *stream, Error *error) {
    static const char *const refused[][2] = {{"\xfd"
                                              "7zXZ",
                                              "xz"},
                                             {"BZh", "bzip2"},
                                             {"\x28\xb5\x2f\xfd", "zstd"}};
    if (!source_peek(stream->source, 8, error))
        return false;
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        if (starts_with(stream->source, refused[i][0]))
            return FAIL(error, "%s is compressed with %s; unpack it with `%s -dc`", stream->source->name, refused[i][1],
                        refused[i][1]);
    stream->gzip = starts_with(stream->source, "\x1f\x8b");
    return stream->started = true;
}

static bool read_gzip(Stream *stream, char *bytes, size_t capacity, size_t *count, Error *error) {
    Source *source = stream->source;
    struct inflate_state *state = &stream->state;
    for (*count = 0; *count == 0;) {
        if (!source_peek(source, stream->in_member ? 1 : 18, error))
            return false;
        if (!stream->in_member) {
            if (source->available == 0)
                return !stream->needs_end_block ||
                       FAIL(error, "%s has no BGZF end block: it is truncated", source->name);
            const uint8_t *header = source->next;
            stream->needs_end_block = source->available >= 18 && (header[3] & 4) && header[12] == 'B' &&
                                      header[13] == 'C' && (header[16] != 27 || header[17] != 0);
            isal_inflate_init(state);
            state->crc_flag = ISAL_GZIP;
        }
        state->next_in = source->next;
        state->avail_in = (uint32_t)source->available;
        state->next_out = (uint8_t *)bytes;
        state->avail_out = capacity < INT32_MAX ? (uint32_t)capacity : INT32_MAX;
        if (isal_inflate(state) != ISAL_DECOMP_OK)
            return FAIL(error, "%s is damaged: its gzip data is invalid; copy it again", source->name);
        *count = (size_t)((char *)state->next_out - bytes);
        stream->in_member = state->block_state != ISAL_BLOCK_FINISH;
        if (stream->in_member && source->available == 0 && *count == 0)
            return FAIL(error, "%s is truncated: its gzip data ends early; copy it again", source->name);
        source_skip(source, source->available - state->avail_in);
    }
    return true;
}

bool stream_read(Stream *stream, char *bytes, size_t capacity, size_t *count, Error *error) {
    if (!stream->started && !start(stream, error))
        return false;
    return stream->gzip ? read_gzip(stream, bytes, capacity, count, error)
                        : source_read(stream->source, bytes, capacity, count, error);
}

double stream_progress(const Stream *stream) {
    return stream->source->size > 0 ? (double)stream->source->bytes_read / (double)stream->source->size : -1;
}

void stream_close(Stream *stream) {
    if (stream)
        source_close(stream->source);
    free(stream);
}
