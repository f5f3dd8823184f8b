/* A growable byte array. Zeroed, it is empty. It is reused from batch to batch, so nothing is allocated per read. */
#pragma once
#include <stddef.h>

#include "support/error.h"

typedef struct {
    char *data;
    size_t size, capacity;
} Buffer;

/* Makes room for `extra` bytes after `size`. May move `data`. */
MUST_CHECK bool buffer_reserve(Buffer *buffer, size_t extra, Error *error);
MUST_CHECK bool buffer_append(Buffer *buffer, const void *bytes, size_t count, Error *error);

/* The same, and leaves a NUL past the size. */
MUST_CHECK bool buffer_append_text(Buffer *buffer, const char *text, size_t length, Error *error);

void buffer_free(Buffer *buffer);

/* calloc with the project's message. The caller frees the result. */
MUST_CHECK void *allocate_zeroed(size_t count, size_t size, Error *error);

/* The same for a large array that is read at random. It is not zeroed. */
MUST_CHECK void *allocate_in_huge_pages(size_t bytes, Error *error);
