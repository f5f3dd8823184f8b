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
    ShardNote note; /* the shards'; zeroed without any */
    Assay assay;    /* as our commands in the headers give it */
    JoinedHeader header;
    const char *lines; /* the header's text, once it is joined */
} MergeSources;

/* Reads the headers. Borrows the paths. Call merge_sources_close even after a failure. */
MUST_CHECK bool merge_sources_open(MergeSources *sources, const char *const *paths, int count, int threads,
                                   Error *error);

/* Holds the files against the index, which it borrows, and joins their headers. */
MUST_CHECK bool merge_sources_join(MergeSources *sources, const Index *index, const char *index_path,
                                   const Postprocessing *post, Error *error);

/* Once all records are read: refuses bisulfite reads beside others. */
MUST_CHECK bool merge_sources_check_kinds(const MergeSources *sources, Error *error);

void merge_sources_close(MergeSources *sources);
