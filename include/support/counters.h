/* Adding up what each thread has counted. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* For `size` bytes that hold nothing but uint64_t. */
static inline void add_counters(void *sum, const void *counters, size_t size) {
    for (size_t i = 0; i < size / sizeof(uint64_t); i++)
        ((uint64_t *)sum)[i] += ((const uint64_t *)counters)[i];
}
