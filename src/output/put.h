/* Appending to host memory that has already been reserved. Each routine returns the new end. */
#pragma once
#include "output/format/record_writer.h"

static inline char *put_bytes(char *out, const void *bytes, size_t count) {
    memcpy(out, bytes, count);
    return out + count;
}

#define PUT_LITERAL(out, text) put_bytes(out, text, sizeof(text) - 1)

static inline char *put_char(char *out, char character) {
    *out = character;
    return out + 1;
}

/* May scribble as a Writer does. */
static inline char *put_unsigned(char *out, uint32_t number) {
    Writer writer = {.bytes = out, .room = SIZE_MAX};
    emit_unsigned(&writer, number);
    return out + writer.size;
}
