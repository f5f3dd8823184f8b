#include "support/buffer.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "support/pages.h"

/* A run touches gigabytes of batches for the first time, so large buffers ask for huge pages. */
enum { LARGE_BUFFER = 4 << 20 };

static void report_no_memory(size_t bytes, Error *error) {
    error_set(error, "out of host memory: %zu more bytes were needed; free some, or use fewer threads (-t)", bytes);
}

bool buffer_reserve(Buffer *buffer, size_t extra, Error *error) {
    size_t needed = buffer->size + extra;
    if (buffer->data && needed <= buffer->capacity)
        return true;
    size_t capacity = needed + needed / 4 + 64;
    char *data = realloc(buffer->data, capacity);
    if (!data) {
        report_no_memory(capacity, error);
        return false;
    }
    if (capacity >= LARGE_BUFFER) /* whole pages, so that the mapping stays one piece for the next realloc */
        (void)madvise(data - (uintptr_t)data % PAGE_BYTES, capacity + (uintptr_t)data % PAGE_BYTES, MADV_HUGEPAGE);
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

bool buffer_append(Buffer *buffer, const void *bytes, size_t count, Error *error) {
    if (count == 0)
        return true;
    if (!buffer_reserve(buffer, count, error))
        return false;
    memcpy(buffer->data + buffer->size, bytes, count);
    buffer->size += count;
    return true;
}

bool buffer_append_text(Buffer *buffer, const char *text, size_t length, Error *error) {
    if (!buffer_reserve(buffer, length + 1, error))
        return false;
    *(char *)mempcpy(buffer->data + buffer->size, text, length) = '\0';
    buffer->size += length;
    return true;
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}

void *allocate_zeroed(size_t count, size_t size, Error *error) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        report_no_memory(count * size, error);
    return memory;
}

void *allocate_in_huge_pages(size_t bytes, Error *error) {
    void *memory = NULL;
    if (posix_memalign(&memory, HUGE_PAGE_BYTES, bytes) != 0) {
        report_no_memory(bytes, error);
        return NULL;
    }
    (void)madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}
