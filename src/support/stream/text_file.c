/* Reads a small file that people edit. */
#include <string.h>

#include "support/stream.h"

enum { STEP_BYTES = 1 << 16 };

static bool read_all(Stream *stream, const char *path, size_t limit, Buffer *text, Error *error) {
    for (size_t count = 1; count > 0; text->size += count) {
        if (!buffer_reserve(text, STEP_BYTES, error) ||
            !stream_read(stream, text->data + text->size, STEP_BYTES, &count, error))
            return false;
        if (memchr(text->data + text->size, '\0', count))
            return FAIL(error, "%s is not plain text; save it as text, in UTF-8", path);
        if (text->size + count > limit)
            return FAIL(error, "%s is larger than the limit of %zu MiB; check that it is the right file", path,
                        limit >> 20);
    }
    return true;
}

size_t byte_order_mark_length(const char *text) {
    return strncmp(text, BYTE_ORDER_MARK, BYTE_ORDER_MARK_BYTES) == 0 ? BYTE_ORDER_MARK_BYTES : 0;
}

static void tidy(Buffer *text) {
    text->data[text->size] = '\0';
    char *out = text->data;
    for (const char *in = out + byte_order_mark_length(out); *in; in++)
        if (*in != '\r' || in[1] != '\n')
            *out++ = (char)(*in == '\r' ? '\n' : *in);
    *out = '\0';
    text->size = (size_t)(out - text->data);
}

bool read_text_file(const char *path, size_t limit, Buffer *text, Error *error) {
    Stream *stream = stream_open(path, 1, error);
    bool ok = stream && read_all(stream, path, limit, text, error);
    stream_close(stream);
    if (ok)
        tidy(text);
    return ok;
}
