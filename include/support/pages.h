/* Large zeroed arrays in huge pages, which spare random reads their TLB misses. */
#pragma once
#include <stddef.h>

#include "support/error.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { PAGE_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20 };

/* Zeroed, it is empty. */
typedef struct {
    void *data;
    size_t bytes;
} Pages;

/* Grows to at least `bytes`, keeping the contents. May move `data`. Pages cost nothing until they are touched. */
MUST_CHECK bool pages_reserve(Pages *pages, size_t bytes, Error *error);
/* For zeroed memory of which little will be touched: the same, without huge pages. */
MUST_CHECK bool pages_reserve_sparse(Pages *pages, size_t bytes, Error *error);

/* Has the system provide the pages now, if it can. Other threads may be using them. */
void pages_populate(const Pages *pages);

void pages_free(Pages *pages);

#ifdef __cplusplus
}
#endif
