#include "support/stream/tokens.h"

#include <string.h>

#include "support/avx2.h"

/* Text and traces are replayed by the same code, with symbols that are `width` bytes wide. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { FIRST_PLACE = 256 }; /* in a trace, the symbol for the window's oldest byte */

typedef uint8_t Bytes __attribute__((vector_size(COPY_LENGTH), aligned(1), may_alias));
typedef uint16_t Pairs __attribute__((vector_size(COPY_LENGTH), aligned(1), may_alias));

ALWAYS_INLINE void copy_symbols(uint8_t *to, const uint8_t *from, size_t width) {
    Bytes first = ((const Bytes *)from)[0], last = ((const Bytes *)from)[width - 1];
    ((Bytes *)to)[0] = first;
    if (width > 1)
        ((Bytes *)to)[1] = last;
}

ALWAYS_INLINE void replay_unusual_match(uint8_t *to, size_t distance, size_t length, size_t width) {
    const uint8_t *from = to - distance * width, *end = to + length * width;
    if (distance == 1) {
        Bytes run = (Bytes){0} + *from;
        if (width > 1)
            run = (Bytes)((Pairs){0} + *(const uint16_t *)from);
        for (; to < end; to += 2 * sizeof run)
            ((Bytes *)to)[0] = ((Bytes *)to)[1] = run;
    } else if (distance >= COPY_LENGTH) {
        for (size_t step = COPY_LENGTH * width; to < end; to += 2 * step, from += 2 * step) {
            copy_symbols(to, from, width);
            copy_symbols(to + step, from + step, width);
        }
    } else {
        for (size_t step = distance * width; to < end; to += step)
            copy_symbols(to, from, width); /* one more repeat is right each time */
    }
}

ALWAYS_INLINE void replay_stored(uint8_t *to, const uint8_t *bytes, size_t length, size_t width) {
    if (width == 1)
        memcpy(to, bytes, length);
    for (size_t i = 0; width > 1 && i < length; i++)
        ((uint16_t *)to)[i] = bytes[i];
}

/* A literal is copied out of its own token. A branch on which it is would often be mispredicted. */
ALWAYS_INLINE const uint8_t *choose_source(Token token, const Token *place, const uint8_t *match) {
#ifdef __x86_64__
    __asm__("test %1, %1; cmovs %2, %0" : "+r"(match) : "r"(token), "r"(place) : "cc");
    return match;
#else
    return token & TOKEN_LITERAL ? (const uint8_t *)place : match;
#endif
}

ALWAYS_INLINE size_t replay(const Token **tokens, uint8_t *text, size_t wanted, size_t width) {
    const Token *next = *tokens;
    uint8_t *to = text, *end = text + wanted * width;
    for (; to < end; next++) {
        Token token = *next;
        size_t distance = (uint16_t)token;
        if (__builtin_expect(!(token & TOKEN_UNUSUAL), 1)) {
            copy_symbols(to, choose_source(token, next, to - distance * width), width);
            to += ((const uint8_t *)next)[TOKEN_LENGTH_SHIFT / 8] * width;
            continue;
        }
        size_t length = token_length(token);
        if (token & TOKEN_STORED) {
            replay_stored(to, (const uint8_t *)(next + 1), length, width);
            next += stored_tokens(length);
        } else {
            replay_unusual_match(to, distance, length, width);
        }
        to += length * width;
    }
    *tokens = next;
    return (size_t)(to - text) / width;
}

#ifdef __x86_64__
AVX2_CODE static size_t replay_with_avx2(const Token **tokens, uint8_t *text, size_t wanted, size_t width) {
    return width == 1 ? replay(tokens, text, wanted, 1) : replay(tokens, text, wanted, 2);
}
#endif

size_t replay_tokens(const Token **tokens, uint8_t *text, size_t wanted) {
    return AVX2_OR(replay_with_avx2(tokens, text, wanted, 1), replay(tokens, text, wanted, 1));
}

void trace_window(const Token *tokens, size_t size, WindowTrace *trace) {
    for (int i = 0; i < WINDOW_BYTES; i++)
        trace->symbols[i] = (uint16_t)(FIRST_PLACE + i);
    uint8_t *stretch = (uint8_t *)(trace->symbols + WINDOW_BYTES);
    for (size_t count; size > 0; size -= count) {
        size_t wanted = size < TRACED_STRETCH ? size : TRACED_STRETCH;
        count = AVX2_OR(replay_with_avx2(&tokens, stretch, wanted, 2), replay(&tokens, stretch, wanted, 2));
        memmove(trace->symbols, trace->symbols + count, WINDOW_BYTES * sizeof *trace->symbols);
    }
}

void apply_trace(const WindowTrace *trace, const uint8_t before[WINDOW_BYTES], uint8_t after[WINDOW_BYTES]) {
    uint8_t meanings[FIRST_PLACE + WINDOW_BYTES];
    for (int byte = 0; byte < FIRST_PLACE; byte++)
        meanings[byte] = (uint8_t)byte;
    memcpy(meanings + FIRST_PLACE, before, WINDOW_BYTES);
    for (int i = 0; i < WINDOW_BYTES; i++)
        after[i] = meanings[trace->symbols[i]];
}
