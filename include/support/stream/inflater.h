/* Turns gzip data into tokens, from any block on. It can stop and go on between any two tokens. */
#pragma once
#include "support/buffer.h"
#include "support/pages.h"
#include "support/stream/gzip_member.h"
#include "support/stream/huffman.h"

enum {
    RECENT_BLOCKS = 8,
    INFLATER_INPUT_SLACK = 1024,                   /* a header or a code may be read this far past the input's end */
    INFLATER_SIZE_SLACK = 1536 * MAX_TOKEN_LENGTH, /* an output's text may pass its limit by this much */
};

typedef enum { AT_MEMBER, AT_BLOCK, IN_STORED_BLOCK, IN_CODED_BLOCK, AT_TRAILER } InflaterStage;

/* Zeroed, it stands at the start of a file. */
typedef struct {
    InflaterStage stage;
    size_t bit; /* in the input */
    bool last_block;
    uint32_t stored_left;
    GzipHeader header;
    HuffmanTables tables;

    /* These affect only the time taken. */
    size_t block_bits; /* of the present block, so far */
    size_t recent_block_bits[RECENT_BLOCKS], blocks_ended;
    size_t expected_end; /* the bit at which the member's blocks end, or 0 if that is unknown */
} Inflater;

typedef struct {
    size_t offset; /* in the output's text */
    uint32_t crc, size;
} MemberEnd;

typedef struct {
    Token *tokens;
    size_t count, most_tokens;
    size_t size, most_size; /* of the tokens' text */
    Buffer member_ends;     /* of MemberEnd */
    struct CodeLanes *lanes;
    Pages memory;
} InflaterOutput;

/* Readies a zeroed output, which is full at either limit. */
MUST_CHECK bool inflater_output_init(InflaterOutput *output, size_t most_tokens, size_t most_size, Error *error);

static inline void inflater_output_clear(InflaterOutput *output) {
    output->count = output->size = output->member_ends.size = 0;
}

void inflater_output_free(InflaterOutput *output);

typedef enum {
    STOPPED_AT_INPUT_END,
    STOPPED_AT_OUTPUT_END,
    STOPPED_AT_GOAL,
    STOPPED_AT_INVALID_DATA,
    STOPPED_AT_FOREIGN_BYTES,
} InflaterStop;

static inline bool inflater_stop_is_fault(InflaterStop stop) {
    return stop == STOPPED_AT_INVALID_DATA || stop == STOPPED_AT_FOREIGN_BYTES;
}

/* Inflates until it has passed `size` bytes, fills the output, or meets a block that starts at the bit `goal`. */
MUST_CHECK bool inflater_run(Inflater *inflater, const uint8_t *bytes, size_t size, size_t goal, InflaterOutput *output,
                             InflaterStop *stop, Error *error);
