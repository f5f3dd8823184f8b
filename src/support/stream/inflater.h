/*
 * Inflates gzip data from any block on, without the text before it. It writes 16-bit symbols: a byte, or a marker that
 * stands for a byte of that unknown window. It can stop and go on between any two codes.
 */
#pragma once
#include "huffman.h"
#include "support/buffer.h"
#include "support/stream/gzip_member.h"

enum {
    WINDOW_BYTES = 1 << 15,
    FIRST_MARKER = 256, /* stands for the window's oldest byte */
    MEANINGS = FIRST_MARKER + WINDOW_BYTES + 1,
    INFLATER_INPUT_SLACK = 1024, /* a header or a code may be read this far past the input's end */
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
} Inflater;

typedef struct {
    size_t symbol; /* how many had been written */
    uint32_t crc, size;
} MemberEnd;

typedef struct {
    uint16_t *symbols; /* the WINDOW_BYTES symbols before these are the window */
    size_t count, capacity;
    Buffer member_ends; /* of MemberEnd */
    Buffer memory;
} InflaterOutput;

/* Readies a zeroed output whose window is all markers, and which never holds more than `most` symbols. */
MUST_CHECK bool inflater_output_init(InflaterOutput *output, size_t most, Error *error);
void inflater_output_free(InflaterOutput *output);

typedef enum {
    STOPPED_AT_INPUT_END,
    STOPPED_AT_OUTPUT_END,
    STOPPED_AT_GOAL,
    STOPPED_AT_INVALID_DATA,
    STOPPED_AT_FOREIGN_BYTES,
} InflaterStop;

/* Inflates until it has passed `size` bytes, fills the output, or meets a block that starts at the bit `goal`. */
MUST_CHECK bool inflater_run(Inflater *inflater, const uint8_t *bytes, size_t size, size_t goal, InflaterOutput *output,
                             InflaterStop *stop, Error *error);

/* Makes each byte's symbol mean itself. */
void meanings_init(uint8_t meanings[MEANINGS]);

/* Replaces symbols by bytes. `meanings` holds the 256 bytes, then the window, then a spare byte. */
void resolve_symbols(const uint16_t *symbols, size_t count, const uint8_t *meanings, uint8_t *text);
