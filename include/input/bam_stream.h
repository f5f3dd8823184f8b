/* The header and the records of a BAM or CRAM file, as BAM's bytes. Threads inflate or decode ahead. */
#pragma once
#include "support/stream/stream_blocks.h"

/* What a CRAM file is decoded with. Nothing else is ever looked up or downloaded. */
typedef struct {
    const char *fasta;         /* or NULL, which serves a file that needs none */
    bool is_checked;           /* the caller has held it against the header's @SQ lines */
    bool needs_no_differences; /* so NM and MD, which a CRAM may leave out, aren't worked out */
} CramSettings;

/* For a stream that may be BAM or CRAM. Borrows the settings until that is closed. Without them, both are taken for
 * text, and so refused by name. */
Converter bam_converter(const CramSettings *settings);

/* Whole records. A name ends in its NUL, and the fields before the tags lie within their record; nothing else is
 * checked. */
typedef struct {
    char *next;
    size_t size;
} BamRecords;

/* Zeroed, it can be freed. */
typedef struct {
    Stream *stream; /* borrowed */
    const char *name;
    Buffer header; /* SAM's text with its @SQ lines; every line ends in a newline, and a NUL lies past the size */
    uint32_t contig_count;
    uint64_t count; /* of the records that have come into view */

    Block *block;     /* a reference to it keeps the records in view where they are */
    BamRecords view;  /* its user moves it past those that are done with */
    size_t following; /* bytes of the block after the view */
} BamStream;

/* Reads the header of a stream that has bam_converter, and whose content isn't text. */
MUST_CHECK bool bam_stream_start(BamStream *bam, Stream *stream, Error *error);

/* Adds some records to the view, or none at the end of a whole file. May move the view to another block. */
MUST_CHECK bool bam_stream_widen(BamStream *bam, Error *error);

/* Appends a copy of some records, or none at the end of a whole file. */
MUST_CHECK bool bam_stream_take(BamStream *bam, Buffer *records, Error *error);

/* Some neighbouring records, which a visitor may change. */
typedef struct {
    Buffer records;
    uint64_t records_before;
    int thread;   /* no two visits run with the same one at once */
    Buffer spare; /* the visitor's, kept from visit to visit */
} BamStretch;

typedef bool BamVisitor(void *context, BamStretch *stretch, Error *error);

/* Visits the rest of the file, on many threads and in no order. Of several failures, it gives the file's first. */
MUST_CHECK bool bam_stream_visit(BamStream *bam, int threads, BamVisitor *visit, void *context, Error *error);

void bam_stream_free(BamStream *bam);
