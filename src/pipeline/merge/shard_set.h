/* All the shards of one run. Their stripes are taken in turn, which gives a lane's reads their places in the input. */
#pragma once
#include "shard_file.h"

/* Zeroed, it is empty. */
typedef struct {
    ShardFile *files; /* by their numbers */
    int count;

    uint64_t turns, reads;     /* so far */
    const ShardFile *shortest; /* the first to run out, or NULL */
    uint64_t reads_before_end; /* when it did */
} ShardSet;

/* Whole reads' records from one shard. Zeroed, it is empty; it is reused from stripe to stripe. */
typedef struct {
    const MergeInput *input; /* borrowed */
    uint64_t first_record;   /* in that file */
    Buffer records;          /* empty after the last stripe */
    uint32_t reads;
    uint64_t first_read; /* how many the earlier stripes have */
} Stripe;

/* Takes the shards among the inputs, which it borrows. There may be none; else they must be each shard of one run,
 * once. Call shard_set_close even after a failure. */
MUST_CHECK bool shard_set_open(ShardSet *set, MergeInput *inputs, int count, Error *error);

/* One thread at a time. */
MUST_CHECK bool shard_set_take(ShardSet *set, Stripe *stripe, Error *error);

/* The share that has been taken, from 0 to 1. */
double shard_set_progress(const ShardSet *set);

void shard_set_close(ShardSet *set);
