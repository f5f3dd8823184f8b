/* All that a merge reads: the shards of at most one run, and any finished files. */
#pragma once
#include "joined_header.h"
#include "shard_set.h"

/* Zeroed, it can be closed. */
typedef struct {
    MergeInput *inputs;
    Adoption *adoptions; /* one for each */
    int count;
    ShardSet shards;
    bool has_finished;
    ShardNote note; /* the shards'; without any, it says only whether the reads are bisulfite's */
    JoinedHeader header;
    const char *lines; /* the header's text, once it is joined */
} MergeSources;

/* Reads the headers. Borrows the paths. Call merge_sources_close even after a failure. */
MUST_CHECK bool merge_sources_open(MergeSources *sources, const char *const *paths, int count, int threads,
                                   Error *error);

/* Holds the files against the index, which it borrows, and joins their headers. */
MUST_CHECK bool merge_sources_join(MergeSources *sources, const Index *index, const char *index_path,
                                   bool marks_duplicates, Error *error);

void merge_sources_close(MergeSources *sources);
