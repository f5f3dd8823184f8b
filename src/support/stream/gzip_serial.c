/* gzip on one thread, through ISA-L: the way that costs the least CPU time. */
#include <isa-l/igzip_lib.h>

#include "decoder.h"
#include "support/stream/gzip_member.h"

typedef struct {
    GzipHeader header;
    bool in_member;
    struct inflate_state inflater;
} State;

static bool read_header(State *state, Source *source, Error *error) {
    while (source->available > 0 && !state->in_member) {
        HeaderStatus status = gzip_header_feed(&state->header, *source->next);
        if (status == HEADER_INVALID)
            return gzip_fail(GZIP_FOREIGN_BYTES, source->name, error);
        source_skip(source, 1);
        state->in_member = status == HEADER_FINISHED;
    }
    isal_inflate_init(&state->inflater);
    state->inflater.crc_flag = ISAL_GZIP_NO_HDR_VER;
    return true;
}

static bool inflate_some(State *state, Source *source, Block *block, Error *error) {
    struct inflate_state *inflater = &state->inflater;
    size_t room = BLOCK_BYTES - block->size;
    inflater->next_in = source->next;
    inflater->avail_in = (uint32_t)source->available;
    inflater->next_out = (uint8_t *)block->text + block->size;
    inflater->avail_out = (uint32_t)room;
    int status = isal_inflate(inflater);
    if (status != ISAL_DECOMP_OK)
        return gzip_fail(status == ISAL_INCORRECT_CHECKSUM ? GZIP_BAD_CHECKSUM : GZIP_INVALID, source->name, error);
    state->in_member = inflater->block_state != ISAL_BLOCK_FINISH;
    if (state->in_member && source->available == 0 && inflater->avail_out == room)
        return gzip_fail(GZIP_TRUNCATED, source->name, error);
    block->size += room - inflater->avail_out;
    source_skip(source, source->available - inflater->avail_in);
    return true;
}

static bool inflate_block(Decoding *decoding, void *argument, Error *error) {
    BlockJob *job = argument;
    State *state = decoding->state;
    Source *source = decoding->source;
    bool ok = block_queue_reserve(decoding->queue, &job->block, 1, error);
    while (ok && job->block->size < BLOCK_BYTES && !decoding->ended) {
        if (!source_peek(source, 1, error))
            return false;
        decoding->ended = !state->in_member && source->available == 0;
        if (decoding->ended)
            ok = gzip_check_end(&state->header, source, error);
        else
            ok = state->in_member ? inflate_some(state, source, job->block, error) : read_header(state, source, error);
        job->block->file_position = source_position(source);
    }
    return ok;
}

const Decoder SERIAL_GZIP_DECODER = {.max_threads = 2,
                                     .state_size = sizeof(State),
                                     .job_size = sizeof(BlockJob),
                                     .claim = inflate_block,
                                     .decode = publish_job};
