/* Sorting a range of buckets on the current card, and packing the result for the host. */
#pragma once
#include "index/bwt/sorter.h"
#include "primitives.cuh"

/* A tie's number must fit above a packed suffix, and a tie has two rows or more. */
constexpr uint64_t MAX_RANGE_ROWS = uint64_t{2} << (64 - SUFFIX_BITS);

/* With fewer, the packed output would not fit in the arrays that it reuses. */
constexpr uint64_t MIN_WORKSPACE_ROWS = 256;

struct Totals {
    uint64_t start_row;
    uint32_t gathered;
};

/* Device memory, borrowed. Each array has room for a range's rows. */
struct Workspace {
    Text text;
    ArrayPair keys, suffixes;
    TiedSuffix *ties;
    Totals *totals;
    Scratch scratch;
};

/* These are the Sorter's two sorts. Their results go to host memory. */
MUST_CHECK bool sort_cover_on_card(Workspace *work, BucketRange range, uint32_t *order, Error *error);
MUST_CHECK bool sort_rows_on_card(Workspace *work, BucketRange range, SortedRows *sorted, Error *error);
