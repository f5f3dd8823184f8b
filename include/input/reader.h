/* Turns read files into batches in two steps: one thread at a time cuts whole records, and any thread parses them. */
#pragma once
#include "batch/collator.h"
#include "batch/group_table.h"
#include "batch/reads.h"
#include "input/umi_source.h"
#include "support/file_stamp.h"
#include "support/replay.h"

typedef struct Reader Reader;

/* One of `count` shares of an input, from 0. Zeroed, it is the whole. */
typedef struct {
    int number, count;
} Shard;

/* Shards take stripes of this many reads in turn, and a pair goes with its read 1. A stripe spans a few of a file's
 * blocks, so a batch holds few that are mostly another shard's. Changing it changes which shard has which read. */
enum { SHARD_STRIPE_READS = 4096 };

static inline bool shard_holds(Shard shard, uint64_t reads_before) {
    return shard.count < 2 || reads_before / SHARD_STRIPE_READS % (uint64_t)shard.count == (uint64_t)shard.number;
}

enum { READER_FILES = 3 }; /* two of reads, and one of UMIs */

typedef struct {
    const char *paths[2]; /* the second is NULL for single and for interleaved reads */
    bool interleaved;
    bool mixed;               /* one file, where neighbours of one name are mates, and other reads are single */
    bool allows_single_reads; /* among the pairs of an unaligned BAM or CRAM file */
    bool phred64;
    bool copy_comments;
    bool keep_originals; /* of FASTQ and FASTA */
    bool copy_comment_read_groups;
    unsigned written_tags; /* the optional groups of batch/tag_list.h that the run writes, and so doesn't copy */
    UmiSource umis;        /* a file of them can't go with `mixed` */
    int threads;     /* for reading and inflating, in all; 1 costs the least CPU time, and feeds any CPU-only run */
    Replay *replays; /* to read the files twice: READER_FILES of them, borrowed by each reader in turn; or NULL */
    struct CardLender *lender; /* of a card's inflaters; borrowed, or NULL */

    /* For aligned BAM and CRAM. Without a collator, mates must be neighbours. */
    const char *cram_reference; /* a FASTA file, or NULL */
    const Collator *collator;
    CollationOptions collation;
} ReaderOptions;

/* A batch, and what the reader keeps with it between cutting and parsing. */
typedef struct ReadChunk ReadChunk;

/* The caller owns the results. On failure, they fill `error` and return NULL. */
MUST_CHECK Reader *reader_open(const ReaderOptions *options, Error *error);
MUST_CHECK ReadChunk *read_chunk_new(Error *error);

/* Where cutting stops, at the same read for every shard and batch size. Zeroed, it never does. */
typedef struct {
    uint64_t position; /* after so many of the input's reads, or one more to end a pair */
    /* With a table, BAM and CRAM also stop before a read of a group that isn't known. Both are borrowed. */
    const GroupTable *groups;
    const bool *is_group_known; /* by its number */
} ReaderStop;

void reader_set_stop(Reader *reader, ReaderStop stop);
bool reader_has_stopped(const Reader *reader);

/* How many reads have been cut or passed over. */
uint64_t reader_position(const Reader *reader);

/* Cuts `reads` of the shard's reads, or one more to end a pair, or all that are left before the end or the stop.
 * `*count` says how many. Other shards' records are passed over unparsed. */
MUST_CHECK bool reader_cut(Reader *reader, ReadChunk *chunk, Shard shard, uint32_t reads, uint32_t *count,
                           Error *error);

/* The @RG and @CO lines of BAM or CRAM, or NULL for any other input. May wait for a pipe's first bytes. */
const char *reader_header_lines(Reader *reader);

/* Before any read is parsed: the RG tags of BAM and CRAM are copied, with `prefix` before each ID. Borrows it. */
void reader_keep_read_groups(Reader *reader, const char *prefix);

/* Whether the input takes the collation's memory. May wait for a pipe's first bytes. */
bool reader_collates(Reader *reader);

/* Checks and parses a chunk; threads may do so at once. The batch is the chunk's, until its next cut, and borrows the
 * reader's memory. */
MUST_CHECK const ReadBatch *reader_parse(Reader *reader, ReadChunk *chunk, Error *error);

/* Of file 0 or 1, or 2 for the UMIs'; NULL when there is no such file. Cutting checks it up to the file's end, and a
 * run may last longer. */
const FileStamp *reader_stamp(const Reader *reader, int file);

/* Once the input has been cut to its end: whether it had no reads, for any shard. */
bool reader_is_empty(const Reader *reader);

/* The share of the input that has been cut, from 0 to 1, or a negative number when its size is unknown. */
double reader_progress(const Reader *reader);

/* From any thread: makes a reader_cut that waits on a pipe fail promptly. */
void reader_cancel(Reader *reader);

/* From any thread: gives the chunk's memory back to its reader, so that it can serve another. Accepts NULL. */
void read_chunk_empty(ReadChunk *chunk);

/* Both accept NULL, and may come in either order. A chunk and its batch are of no use without their reader. */
void reader_close(Reader *reader);
void read_chunk_free(ReadChunk *chunk);
