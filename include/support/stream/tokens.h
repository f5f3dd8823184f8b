/*
 * Deflate data without its Huffman codes: a list of literals and matches. Making the list needs none of the earlier
 * text, so any part of a file can be decoded at any time. Only replaying it needs the window.
 */
#pragma once
#include "support/portable.h"

/* The low half is the literal or the distance. The high half is the length, and the flags. */
typedef uint32_t Token;

#define TOKEN_LITERAL (UINT32_C(1) << 31)

enum {
    TOKEN_LENGTH_SHIFT = 16,
    TOKEN_LENGTH_MASK = 511,
    TOKEN_UNUSUAL = 1 << 30, /* one copy of COPY_LENGTH doesn't replay it */
    TOKEN_STORED = 1 << 29,  /* unusual too: its bytes follow it, in whole tokens */

    WINDOW_BYTES = 1 << 15,
    MAX_TOKEN_LENGTH = 258,
    COPY_LENGTH = 32,
    REPLAY_SLACK = 2 * COPY_LENGTH, /* a replay may write this far past its text, and read so far past its tokens */
};

HOST_DEVICE Token literal_token(uint32_t byte) {
    return TOKEN_LITERAL | 1 << TOKEN_LENGTH_SHIFT | byte;
}

HOST_DEVICE Token match_token(uint32_t length, uint32_t distance) {
    return (length > COPY_LENGTH || length > distance ? TOKEN_UNUSUAL : 0) | length << TOKEN_LENGTH_SHIFT | distance;
}

HOST_DEVICE uint32_t token_length(Token token) {
    return token >> TOKEN_LENGTH_SHIFT & TOKEN_LENGTH_MASK;
}

/* How many tokens' room a stored token's bytes take. */
static inline size_t stored_tokens(size_t length) {
    return (length + sizeof(Token) - 1) / sizeof(Token);
}

/* Writes whole tokens until there are at least `wanted` bytes, and returns how many. The window lies before `text`. */
size_t replay_tokens(const Token **tokens, uint8_t *text, size_t wanted);

enum { TRACED_STRETCH = 4 * WINDOW_BYTES }; /* symbols; they stay in the second-level cache */

/* How the window after some tokens follows from the one before: each symbol is a byte, or a place in that one. */
typedef struct {
    uint16_t symbols[WINDOW_BYTES + TRACED_STRETCH + MAX_TOKEN_LENGTH + REPLAY_SLACK];
} WindowTrace;

/* `size` is that of the tokens' text. It costs about as much as replaying them, and needs no window. */
void trace_window(const Token *tokens, size_t size, WindowTrace *trace);

void apply_trace(const WindowTrace *trace, const uint8_t before[WINDOW_BYTES], uint8_t after[WINDOW_BYTES]);
