/*
 * The records of one file, in order. The threads that fill blocks also scan them, each from a guess at its block's
 * first record. The cutting thread scans only from the end of the last block up to that guess, or on past a wrong one.
 */
#pragma once
#include "record.h"
#include "support/stream/stream_blocks.h"

/* Neighbouring records of one block. */
typedef struct {
    Block *block;
    const char *text, *end; /* the block's own, or its joined text */
    const Record *records;  /* their offsets are into `text` */
    uint32_t count;
    uint64_t first_number; /* counted from 1 */
    uint64_t line_base;    /* add a record's `line` for its line number */
} RecordRun;

typedef struct RecordFile {
    Stream *stream;
    const char *name;
    struct RecordFile *partner; /* the next of those that are read together, in a ring; or NULL */
    uint64_t records_taken;
    bool fasta; /* set before the first record is taken */

    Block *block;
    Scanner scanner; /* stands after the runs */
    uint64_t line_base;
    ScanResult stop; /* why it stands there */
    RecordRun runs[2];
    Record last_record;
    bool warned_of_stall;
} RecordFile;

/* `file` must be zeroed. Close it even after a failure. */
MUST_CHECK bool record_file_open(RecordFile *file, const char *path, Replay *replay, int threads,
                                 struct CardLender *lender, const Converter *converter, Error *error);

/* Takes from 1 to `most` records, or 0 at the end. With any, the caller gets a reference to the run's block. */
MUST_CHECK bool record_file_take(RecordFile *file, uint32_t most, RecordRun *run, Error *error);

/* Shows the next records, or none at the end, until the next call. Takes none, and gives no reference. */
MUST_CHECK bool record_file_peek(RecordFile *file, RecordRun *run, Error *error);

void record_file_close(RecordFile *file);

/* Puts the place before the problem that `error` holds, and is false. */
bool fail_at_record(const RecordFile *file, uint64_t record, uint64_t line, Error *error);
