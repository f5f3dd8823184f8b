/* The @CO line in which a shard says which share of which run it is, so that `merge` can refuse a wrong set. */
#pragma once
#include "pipeline/pipeline.h"
#include "statistics/statistics.h"

typedef struct {
    Shard shard;
    int lanes;
    uint32_t reference, reads, options; /* checksums, which all shards of a run share */

    /* What the records don't tell, and the statistics need. */
    bool bisulfite, split_as_secondary, pair_mates;
    Orientation orientation;
    ScoreThreshold threshold; /* the default, when the note lacks it as those of 1.0.0 do */
} ShardNote;

uint32_t checksum_reference(const Index *index);

/* Adds a lane's first reads to `checksum`, which starts as 0. */
uint32_t checksum_reads(uint32_t checksum, const ReadBatch *batch);

/* Appends the note as header_lines_add does. It must be the last of the lines. */
MUST_CHECK bool shard_note_add(Buffer *lines, const RunOptions *options, const Index *index, uint32_t reads_checksum,
                               Error *error);

/* False when the line is no note. */
bool shard_note_parse(const char *line, ShardNote *note);
