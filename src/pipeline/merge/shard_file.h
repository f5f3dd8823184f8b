/* Takes one shard's records read by read, and counts them. */
#pragma once
#include "batch/bam_record.h"
#include "merge_input.h"

/* Zeroed, it can be freed. */
typedef struct {
    MergeInput *input;       /* borrowed */
    uint32_t written;        /* the count in its trailer, if it has one */
    uint64_t reads, records; /* taken so far */
    Buffer ahead;            /* records, of which `passed` bytes have been taken */
    size_t passed;
} ShardFile;

/* Refuses a shard that has lost its trailer. */
MUST_CHECK bool shard_file_start(ShardFile *file, Error *error);

/* Appends the records of `wanted` reads, or of one more to end a pair, or all that are left. */
MUST_CHECK bool shard_file_take(ShardFile *file, uint32_t wanted, Buffer *records, Error *error);

void shard_file_free(ShardFile *file);
