/* The sorts and the scan that the index needs. They come from CUB, which is slow to compile, so one file holds them. */
#pragma once
#include <cuda_runtime.h>

#include "index/bwt/suffix.h"

/* A suffix that shares its first key with others. */
struct alignas(16) TiedSuffix {
    uint64_t next_key;
    uint64_t group_and_suffix; /* the tie's number, above a packed suffix */
};

/* Device memory for these routines. With `memory` null they run nothing, and set `bytes` to what they need. */
struct Scratch {
    void *memory;
    size_t bytes;
};

/* Two arrays of one size. A sort may swap them. */
struct ArrayPair {
    uint64_t *current, *spare;
};

cudaError_t sort_by_keys(Scratch *scratch, ArrayPair *keys, ArrayPair *values, uint32_t count);

/* Orders each group by compare_suffixes, and keeps the groups in order. */
cudaError_t sort_ties(Scratch *scratch, Text text, TiedSuffix *ties, uint32_t count);

/* In place; each sum includes its own term. */
cudaError_t running_sums(Scratch *scratch, uint64_t *values, uint32_t count);
