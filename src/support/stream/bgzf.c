/* BGZF: gzip members that state their sizes, so that threads can inflate them independently. */
#include <isa-l/crc.h>

#include "decoder.h"
#include "support/stream/inflater.h"

_Static_assert((int)WINDOW_BYTES <= (int)BLOCK_HEADROOM && (int)REPLAY_SLACK <= (int)BLOCK_SLACK,
               "text is replayed in its block");

typedef struct {
    GzipHeader last; /* says only whether an end block is due, and whether zeros follow */
} State;

typedef struct {
    Block *block;
    Buffer members;
    Inflater inflater;
    InflaterOutput output;
} MembersJob;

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
    if (*size < BGZF_END_BLOCK_BYTES || text_size(source->next, *size) > BGZF_MAX_BYTES)
        return gzip_fail(GZIP_INVALID, source->name, error);
    return true;
}

static bool claim_members(Decoding *decoding, void *argument, Error *error) {
    MembersJob *job = argument;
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
            state->last.in_padding = source->available > 0;
            return gzip_follows || gzip_check_end(&state->last, source, error);
        }
        decoding->ended = card_is_offered(decoding->cards->lender, source);
        if (decoding->ended || job->block->size + text_size(source->next, size) > BLOCK_BYTES)
            break;
        if (!buffer_append(&job->members, source->next, size, error))
            return false;
        job->block->size += text_size(source->next, size);
        state->last.needs_end_block = size > BGZF_END_BLOCK_BYTES;
        source_skip(source, size);
    }
    return true;
}

static bool inflate_member(MembersJob *job, const uint8_t *member, uint8_t *text, const char *name, Error *error) {
    size_t size = bgzf_block_size(member), length = text_size(member, size);
    Inflater *inflater = &job->inflater;
    InflaterOutput *output = &job->output;
    InflaterStop stop;
    inflater->stage = AT_BLOCK;
    inflater->bit = 8 * (size_t)BGZF_HEADER_BYTES;
    inflater->expected_end = 8 * (size - GZIP_TRAILER_BYTES);
    inflater_output_clear(output);
    /* It stops once it is past the trailer's first byte, and so reads no further member. */
    if (!inflater_run(inflater, member, size - GZIP_TRAILER_BYTES + 1, SIZE_MAX, output, &stop, error))
        return false;
    if (stop != STOPPED_AT_INPUT_END || inflater->stage != AT_MEMBER || inflater->bit != 8 * size ||
        output->size != length)
        return gzip_fail(GZIP_INVALID, name, error);
    const Token *tokens = output->tokens;
    replay_tokens(&tokens, text, length);
    return crc32_gzip_refl(0, text, length) == load_little_endian_32(member + size - GZIP_TRAILER_BYTES) ||
           gzip_fail(GZIP_BAD_CHECKSUM, name, error);
}

static bool inflate_members(const Decoding *decoding, void *argument, Error *error) {
    MembersJob *job = argument;
    if (!job->output.tokens && !inflater_output_init(&job->output, BGZF_MAX_BYTES + 1, BGZF_MAX_BYTES + 1, error))
        return false;
    if (!buffer_reserve(&job->members, INFLATER_INPUT_SLACK, error))
        return false;
    memset(job->members.data + job->members.size, 0, INFLATER_INPUT_SLACK);
    uint8_t *text = (uint8_t *)job->block->text;
    const uint8_t *member = (const uint8_t *)job->members.data, *end = member + job->members.size;
    for (; member < end; member += bgzf_block_size(member), text += job->output.size)
        if (!inflate_member(job, member, text, decoding->source->name, error))
            return false;
    return block_publish(job->block, error);
}

static void free_job(void *argument) {
    MembersJob *job = argument;
    buffer_free(&job->members);
    inflater_output_free(&job->output);
}

const Decoder BGZF_DECODER = {.max_threads = MAX_DECODER_THREADS,
                              .state_size = sizeof(State),
                              .job_size = sizeof(MembersJob),
                              .claim = claim_members,
                              .decode = inflate_members,
                              .free_job = free_job};
