/* Where the sample may well differ from the reference, as a bit for each position of the Reference. */
#pragma once
#include "index/index.h"

typedef struct KnownSites KnownSites;

/* Refuses files whose start shows that they don't fit the reference, and leaves the rest of them to a thread. Borrows
 * the paths and the index. The caller owns the result. */
MUST_CHECK KnownSites *known_sites_start(const char *const *paths, int count, const Index *index, int threads,
                                         Error *error);

/* Fails if that thread has met a fault. Any thread may ask. */
MUST_CHECK bool known_sites_check(const KnownSites *sites, Error *error);

/* Any thread may ask, and the first logs the counts. The bits are the sites' own. On failure, returns NULL. */
MUST_CHECK const uint64_t *known_sites_wait(KnownSites *sites, Error *error);

/* Stops the thread. Accepts NULL. */
void known_sites_free(KnownSites *sites);

/* The 64 bits from `position` on. */
HOST_DEVICE uint64_t known_from(const uint64_t *bits, int64_t position) {
    return join_words(bits[position >> 6], bits[(position >> 6) + 1], (int)(position & 63));
}
