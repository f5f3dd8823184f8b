#include "support/pages.h"

#include <sys/mman.h>

bool pages_reserve(Pages *pages, size_t bytes, Error *error) {
    if (pages->data && bytes <= pages->bytes)
        return true;
    size_t unit = bytes < HUGE_PAGE_BYTES ? PAGE_BYTES : HUGE_PAGE_BYTES, size = (bytes / unit + 1) * unit;
    void *data = pages->data ? mremap(pages->data, pages->bytes, size, MREMAP_MAYMOVE)
                             : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        return FAIL(error, "out of host memory: %zu MB more were needed; free some, or use a larger machine",
                    (size - pages->bytes) / 1000000 + 1);
    (void)madvise(data, size, MADV_HUGEPAGE);
    *pages = (Pages){data, size};
    return true;
}

bool pages_reserve_sparse(Pages *pages, size_t bytes, Error *error) {
    if (!pages_reserve(pages, bytes, error))
        return false;
    (void)madvise(pages->data, pages->bytes, MADV_NOHUGEPAGE);
    return true;
}

void pages_populate(const Pages *pages) {
    (void)pages;
#ifdef MADV_POPULATE_WRITE
    (void)madvise(pages->data, pages->bytes, MADV_POPULATE_WRITE);
#endif
}

void pages_free(Pages *pages) {
    if (pages->data)
        (void)munmap(pages->data, pages->bytes);
    *pages = (Pages){0};
}
