/* mremap for ThreadSanitizer's build, made of calls that it intercepts. It doesn't see the real one, so a mapping that
 * moves to where another thread's has been seems to race with that thread's old accesses. */
#pragma once
#include <string.h>
#include <sys/mman.h>

/* Grows anonymous memory, and always moves it. */
static inline void *visible_mremap(void *old, size_t old_size, size_t size) {
    void *moved = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (moved != MAP_FAILED) {
        memcpy(moved, old, old_size);
        (void)munmap(old, old_size);
    }
    return moved;
}

#define mremap(old, old_size, size, flags) visible_mremap(old, old_size, size)
