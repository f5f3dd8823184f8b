/* Cuts the primary records of a BAM or CRAM file, pair by pair. A file with @SQ lines counts as aligned. */
#pragma once
#include "collated_reads.h"
#include "input/reader.h"

/* What goes with a cut record. */
typedef struct {
    const char *record; /* in its block, or NULL for the next of the copies */
    uint64_t number;    /* in its file, from 1; 0 when collating has lost it */
    int to_mate;        /* as mate_offset gives it */
} BamRead;

/* Zeroed, it is empty. */
typedef struct {
    Buffer reads;  /* of BamRead */
    Buffer blocks; /* of references to those that hold the records */
    Buffer copies; /* of an aligned file's records, which come out of the collation, or lie among many others */
    size_t record_bytes;
} CutBamReads;

/* Zeroed, it can be freed. */
typedef struct {
    const ReaderOptions *options;
    BamStream bam;
    Buffer header_lines; /* its @RG and @CO lines, with a NUL */
    bool is_aligned, is_collated;
    const char *group_prefix; /* for the RG tags, which are dropped when it is NULL */

    CollatedReads collated;
    Buffer part; /* of the collation */
    BamRecords rest_of_part;
    BamRecords *ahead; /* that, or the stream's view */
    uint64_t records_passed, reads_taken;
    uint64_t orphans, unpaired, shortened; /* for the warnings */
    bool ended, is_at_new_group;
} BamReads;

/* Reads the header. Borrows the options and the stream. */
MUST_CHECK bool bam_reads_start(BamReads *file, const ReaderOptions *options, Stream *stream, Error *error);

/* Adds reads until `*count` reaches `wanted`, or one more to end a pair, or the file ends, or the stop's new group
 * comes. The first call collates. */
MUST_CHECK bool bam_reads_cut(BamReads *file, CutBamReads *cut, const ReaderStop *stop, uint32_t wanted,
                              uint32_t *count, Error *error);

/* Releases its blocks, which the stream must still have. */
void cut_bam_reads_empty(CutBamReads *cut);

/* As reader_progress. */
double bam_reads_progress(const BamReads *file);

void bam_reads_free(BamReads *file);

/* Puts the record's place before the problem that `error` holds, and is false. */
bool fail_at_bam_read(const BamReads *file, const char *record, uint64_t number, Error *error);
