/* The @CO line in which a shard says which share of which run it is, so that `merge` can refuse a wrong set. */
#pragma once
#include "output/output.h"
#include "pipeline/pipeline.h"
#include "statistics/statistics.h"

typedef struct {
    Shard shard;
    int lanes;
    uint32_t reference, reads, options; /* checksums, which all shards of a run share */

    /* What the records don't tell, and the statistics need. */
    bool bisulfite, pair_mates;
    Orientation orientation;
    ScoreThreshold threshold; /* the default, when the note lacks it as those of 1.0.0 do */

    bool has_trailer; /* those of 1.0.0 don't */
} ShardNote;

uint32_t checksum_reference(const Index *index);

/* Adds a lane's first reads to `checksum`, which starts as 0. */
uint32_t checksum_reads(uint32_t checksum, const ReadBatch *batch);

/* Appends the note as header_lines_add does. It must be the last of the lines. */
MUST_CHECK bool shard_note_add(Buffer *lines, const RunOptions *options, const Index *index, uint32_t reads_checksum,
                               Error *error);

/* False when the line is no note. */
bool shard_note_parse(const char *line, ShardNote *note);

/* The header is written before the records are counted. So a BAM shard ends with a trailer: an empty BGZF block, which
 * other programs pass over, with the low 32 bits of that count where gzip has a time. */
enum { SHARD_TRAILER_BYTES = 28 };

/* After the last batch. Does nothing unless the run writes a shard that can be merged. */
MUST_CHECK bool shard_trailer_write(const RunOptions *options, const Counters *counters, Output *output, Error *error);

/* False when the bytes are no trailer. */
bool shard_trailer_parse(const uint8_t bytes[SHARD_TRAILER_BYTES], uint32_t *records);
