/* Where mates overlap they read one molecule, which counts once. The first to come waits here for the second. */
#pragma once
#include "depth_steps.h"

typedef struct {
    uint64_t key;              /* a hash of the name and both positions, so the same for both mates */
    int64_t start, mate_start; /* in the Reference */
    size_t block_count;        /* of aligned stretches; not 0 */
} Mate;

/* Zeroed, it is empty. */
typedef struct {
    Buffer entries, buckets;
    size_t count;
    int64_t first_start; /* of a part: a mate that starts here or earlier may be in an earlier part */
} WaitingMates;

void waiting_reset(WaitingMates *waiting, int64_t first_start);
void waiting_free(WaitingMates *waiting);

/* Takes mates in the order of their starts. When one meets its mate, their overlap is taken away in `steps`. */
MUST_CHECK bool waiting_add(WaitingMates *waiting, const Mate *mate, const Region *blocks, Buffer *steps, Error *error);

/* Keeps only those whose mates may be in an earlier part, or start from `position` on. */
MUST_CHECK bool waiting_prune(WaitingMates *waiting, int64_t position, Error *error);

/* Adds what a part left after its last pruning. */
MUST_CHECK bool waiting_add_part(WaitingMates *waiting, const WaitingMates *part, Buffer *steps, Error *error);
