/* BGZF: gzip members that state their sizes, so that threads can inflate them independently. */
#include <isa-l/crc.h>
#include <libdeflate.h>

#include "decoder.h"
#include "gzip_member.h"

enum { BGZF_MAX_TEXT_BYTES = 1 << 16 };

typedef struct {
    GzipHeader last; /* says only whether an end block is due */
} State;

typedef struct {
    Block *block;
    Buffer members;
    struct libdeflate_decompressor *inflater;
} Job;

static size_t text_size(const uint8_t *member, size_t size) {
    return load_little_endian_32(member + size - 4);
}

/* Makes the next member available. `*size` is 0 if what follows isn't BGZF. */
static bool peek_member(Source *source, size_t *size, Error *error) {
    if (!source_peek(source, BGZF_HEADER_BYTES, error))
        return false;
    *size = source->available >= BGZF_HEADER_BYTES ? bgzf_block_size(source->next) : 0;
    if (*size == 0)
        return true;
    if (!source_peek(source, *size, error))
        return false;
    if (source->available < *size)
        return gzip_fail(GZIP_TRUNCATED, source->name, error);
    if (*size < BGZF_END_BLOCK_BYTES || text_size(source->next, *size) > BGZF_MAX_TEXT_BYTES)
        return gzip_fail(GZIP_INVALID, source->name, error);
    return true;
}

static bool claim_members(Decoding *decoding, void *argument, Error *error) {
    Job *job = argument;
    State *state = decoding->state;
    Source *source = decoding->source;
    if (!block_queue_reserve(decoding->queue, &job->block, 1, error))
        return false;
    for (job->members.size = 0; job->members.size < BLOCK_BYTES;) {
        size_t size;
        job->block->file_position = source_position(source);
        if (!peek_member(source, &size, error))
            return false;
        if (size == 0) {
            decoding->ended = true;
            bool gzip_follows = source->available > 0 && *source->next != 0;
            return gzip_follows || gzip_check_end(&state->last, source->name, error);
        }
        if (job->block->size + text_size(source->next, size) > BLOCK_BYTES)
            break;
        if (!buffer_append(&job->members, source->next, size, error))
            return false;
        job->block->size += text_size(source->next, size);
        state->last.needs_end_block = size > BGZF_END_BLOCK_BYTES;
        source_skip(source, size);
    }
    return true;
}

static bool inflate_members(const Decoding *decoding, void *argument, Error *error) {
    Job *job = argument;
    if (!job->inflater)
        job->inflater = libdeflate_alloc_decompressor();
    if (!job->inflater)
        return FAIL(error, "out of host memory while inflating %s", decoding->source->name);
    char *text = job->block->text;
    for (size_t at = 0; at < job->members.size;) {
        const uint8_t *member = (const uint8_t *)job->members.data + at;
        size_t size = bgzf_block_size(member), length = text_size(member, size);
        size_t data_size = size - BGZF_HEADER_BYTES - GZIP_TRAILER_BYTES, used;
        if (libdeflate_deflate_decompress_ex(job->inflater, member + BGZF_HEADER_BYTES, data_size, text, length, &used,
                                             NULL) != LIBDEFLATE_SUCCESS ||
            used != data_size)
            return gzip_fail(GZIP_INVALID, decoding->source->name, error);
        if (crc32_gzip_refl(0, (const uint8_t *)text, length) !=
            load_little_endian_32(member + size - GZIP_TRAILER_BYTES))
            return gzip_fail(GZIP_BAD_CHECKSUM, decoding->source->name, error);
        text += length;
        at += size;
    }
    return block_publish(job->block, error);
}

static void free_job(void *argument) {
    Job *job = argument;
    buffer_free(&job->members);
    libdeflate_free_decompressor(job->inflater);
}

const Decoder BGZF_DECODER = {.max_threads = MAX_DECODER_THREADS,
                              .state_size = sizeof(State),
                              .job_size = sizeof(Job),
                              .claim = claim_members,
                              .decode = inflate_members,
                              .free_job = free_job};
