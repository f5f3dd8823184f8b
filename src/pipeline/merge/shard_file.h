/* One shard's BAM file, read in order. */
#pragma once
#include <htslib/bgzf.h>
#include <htslib/thread_pool.h>

#include "../shard_note.h"
#include "batch/bam_record.h"
#include "support/file_stamp.h"

/* Zeroed, it is closed. */
typedef struct {
    const char *path; /* borrowed */
    ShardNote note;
    BGZF *stream;
    FileStamp stamp;
    int64_t size;   /* in bytes */
    uint64_t reads; /* taken so far */
    bool has_next;
    BamCore next; /* of the record that the stream is in */
} ShardFile;

/* A header without its note. Every line ends in a newline, and the text in a NUL past its size. */
typedef struct {
    Buffer text;
    size_t shared_size; /* of the lines that all shards of a run have: all but the last, which is its @PG */
} ShardHeader;

/* Refuses what isn't a whole, unsorted shard. Replaces `header`'s text. Call shard_file_close even after a failure. */
MUST_CHECK bool shard_file_open(ShardFile *file, const char *path, ShardHeader *header, Error *error);

/* From here on, the pool inflates ahead. It must outlive the file. */
MUST_CHECK bool shard_file_read_ahead(ShardFile *file, hts_tpool *pool, Error *error);

/* Appends the records of `wanted` reads, or of one more to end a pair, or all that are left. Only their sizes are
 * checked. */
MUST_CHECK bool shard_file_take(ShardFile *file, uint32_t wanted, Buffer *records, Error *error);

void shard_file_close(ShardFile *file);

/* How a message about a bad shard ends. */
#define ALIGN_AGAIN "copy or align that shard again"
