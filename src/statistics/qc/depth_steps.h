/* Depth along the reference, as a list of the steps that it takes. Its size follows the reads, and not the genome. */
#pragma once
#include <stdint.h>

#include "support/buffer.h"

/* Positions of the Reference, up to and without `end`. */
typedef struct {
    int64_t start, end;
} Region;

/* A position, above the change of the depth there. */
typedef uint64_t DepthStep;

enum { CHANGE_BITS = 29, CHANGE_BIAS = 1 << (CHANGE_BITS - 1) };

static inline DepthStep depth_step(int64_t position, int64_t change) {
    return (uint64_t)position << CHANGE_BITS | (uint64_t)(change + CHANGE_BIAS);
}

static inline int64_t step_position(DepthStep step) {
    return (int64_t)(step >> CHANGE_BITS);
}

static inline int64_t step_change(DepthStep step) {
    return (int64_t)(step & (2 * CHANGE_BIAS - 1)) - CHANGE_BIAS;
}

/* A list of steps is a Buffer. */
static inline DepthStep *steps_of(const Buffer *steps) {
    return (DepthStep *)steps->data;
}

static inline size_t step_count(const Buffer *steps) {
    return steps->size / sizeof(DepthStep);
}

MUST_CHECK static inline bool steps_add(Buffer *steps, Region region, int depth, Error *error) {
    const size_t size = 2 * sizeof(DepthStep);
    if (steps->size + size > steps->capacity && !buffer_reserve(steps, size, error))
        return false;
    steps_of(steps)[step_count(steps)] = depth_step(region.start, depth);
    steps_of(steps)[step_count(steps) + 1] = depth_step(region.end, -depth);
    steps->size += size;
    return true;
}

/* Moves the steps before `from` to there, sorts them all, and joins those of one position. `spare` is working memory,
 * and may be swapped with the list's. */
MUST_CHECK bool steps_sort(Buffer *steps, int64_t from, Buffer *spare, Error *error);

/* These take a sorted list, and append to another what gives the same depth before `position`, or from there on. They
 * visit only those steps. */
MUST_CHECK bool steps_copy_before(const Buffer *steps, int64_t position, Buffer *copy, Error *error);
MUST_CHECK bool steps_copy_from(const Buffer *steps, int64_t position, Buffer *copy, Error *error);
