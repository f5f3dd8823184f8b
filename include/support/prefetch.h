/* Asking for memory ahead of its use. The bytes needn't exist. */
#pragma once
#include "support/portable.h"

enum { CACHE_LINE = 64 };

/* Into the second-level cache, which can wait for three times as many lines at once as the first. A GPU has other
 * threads to run meanwhile, and does nothing. */
HOST_DEVICE void prefetch(const void *address) {
    (void)address;
#ifndef __CUDACC__
    __builtin_prefetch(address, 0, 2);
    __asm__ volatile(""); /* or GCC takes a function that only prefetches for useless, and drops its calls */
#endif
}

HOST_DEVICE void prefetch_bytes(const char *bytes, size_t size) {
    for (size_t at = 0; at < size; at += CACHE_LINE)
        prefetch(bytes + at);
}
