/* Turns read files into batches in two steps: one thread at a time cuts whole records, and any thread parses them. */
#pragma once
#include "reads.h"

typedef struct Reader Reader;

typedef struct {
    const char *paths[2]; /* the second is NULL for single and for interleaved reads */
    bool interleaved;
    bool phred64;
    bool copy_comments;
    bool bisulfite; /* the strand tags are written, and so not copied */
    int threads;    /* for reading and inflating, in all; 1 costs the least CPU time, and feeds any CPU-only run */
} ReaderOptions;

/* A batch, and what the reader keeps with it between cutting and parsing. */
typedef struct ReadChunk ReadChunk;

/* The caller owns the results. On failure, they fill `error` and return NULL. */
MUST_CHECK Reader *reader_open(const ReaderOptions *options, Error *error);
MUST_CHECK ReadChunk *read_chunk_new(Error *error);

/* Cuts exactly `fragments` single reads or pairs, or all that are left. `*count` says how many: 0 at the end. */
MUST_CHECK bool reader_cut(Reader *reader, ReadChunk *chunk, uint32_t fragments, uint32_t *count, Error *error);

/* Checks and parses a chunk; threads may do so at once. The batch is the chunk's, until its next cut. */
MUST_CHECK const ReadBatch *reader_parse(Reader *reader, ReadChunk *chunk, Error *error);

/* The share of the input that has been cut, from 0 to 1, or a negative number when its size is unknown. */
double reader_progress(const Reader *reader);

/* From any thread: makes a reader_cut that waits on a pipe fail promptly. */
void reader_cancel(Reader *reader);

/* Both accept NULL, and may come in either order. A chunk that was cut and not parsed is of no use without its reader.
 */
void reader_close(Reader *reader);
void read_chunk_free(ReadChunk *chunk);
