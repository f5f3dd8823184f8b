/* The bytes of an input file or pipe, inflated when they are gzip or BGZF, whatever the file's name. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "support/buffer.h"

/* UTF-8's, which some editors put before a file's text. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
enum { BYTE_ORDER_MARK_BYTES = sizeof BYTE_ORDER_MARK - 1 };

typedef struct Stream Stream;

/* "-" is stdin. Inflating may use up to `threads`. The caller owns the result. On failure, returns NULL. */
MUST_CHECK Stream *stream_open(const char *path, int threads, Error *error);

/* Reads at most `capacity` bytes. `*count` is 0 only at the end, which is reported only when the file was whole,
 * and hasn't changed since it was opened. */
MUST_CHECK bool stream_read(Stream *stream, char *bytes, size_t capacity, size_t *count, Error *error);

/* For a fault in the text. Damaged gzip data gives garbage long before its CRC is reached, so for such a file this adds
 * that cause to `error`. Is false. */
bool stream_fail_in_text(const Stream *stream, Error *error);

/* The share of the file that has been read, from 0 to 1, or a negative number when its size is unknown. */
double stream_progress(const Stream *stream);

/* Accepts NULL. */
void stream_close(Stream *stream);

/* How many bytes at the start of `text`, which ends in a NUL, are a byte order mark. */
size_t byte_order_mark_length(const char *text);

/* Fills the empty `text` with a file of at most `limit` bytes, and a NUL past its size. Lines come to end in a newline
 * alone, and a byte order mark goes. The caller frees the text, even after a failure. */
MUST_CHECK bool read_text_file(const char *path, size_t limit, Buffer *text, Error *error);
