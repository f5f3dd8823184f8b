/* Files in memory, and seeded randomness, for the tests and fuzzers of input. */
#pragma once
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/buffer.h"

typedef struct {
    int descriptor;
    char path[32];
} MemoryFile;

static inline void write_all(int descriptor, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, (const char *)bytes + done, size - done);
        if (count < 0)
            abort();
        done += (size_t)count;
    }
}

/* The caller closes the descriptor. */
static inline MemoryFile memory_file(const void *bytes, size_t size) {
    MemoryFile file = {.descriptor = (int)syscall(SYS_memfd_create, "input", 0)};
    write_all(file.descriptor, bytes, size);
    (void)snprintf(file.path, sizeof file.path, "/dev/fd/%d", file.descriptor);
    return file;
}

static inline void add_bytes(Buffer *buffer, const void *bytes, size_t count) {
    Error error;
    if (!buffer_append(buffer, bytes, count, &error))
        abort();
}

static inline void add_text(Buffer *buffer, const char *text) {
    add_bytes(buffer, text, strlen(text));
}

/* Returns the new bytes, which are all `byte`. */
static inline char *add_run(Buffer *buffer, char byte, size_t count) {
    Error error;
    if (!buffer_reserve(buffer, count, &error))
        abort();
    buffer->size += count;
    return memset(buffer->data + buffer->size - count, byte, count);
}

static inline bool same_bytes(const Buffer *first, const Buffer *second) {
    return first->size == second->size && (first->size == 0 || memcmp(first->data, second->data, first->size) == 0);
}

static inline uint32_t draw_below(uint64_t *state, size_t bound) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    uint64_t mixed = (*state ^ *state >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return (uint32_t)((mixed >> 32) * bound >> 32);
}

static inline void add_random_letters(Buffer *buffer, const char *alphabet, size_t count, uint64_t *state) {
    char *letters = add_run(buffer, 0, count);
    for (size_t i = 0, size = strlen(alphabet); i < count; i++)
        letters[i] = alphabet[draw_below(state, size)];
}
