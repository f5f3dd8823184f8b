/* One htslib file that decodes CRAM into BAM's records. It never searches for a reference. */
#pragma once
#include <htslib/sam.h>

#include "input/bam_stream.h"

/* Zeroed, it is closed. */
typedef struct {
    htsFile *file;
    sam_hdr_t *header;
    bam1_t *record;
} CramHandle;

/* Reads the header, and is false if that is damaged. Takes over the descriptor. Call cram_handle_close either way. */
MUST_CHECK bool cram_handle_open(CramHandle *handle, int descriptor);
void cram_handle_close(CramHandle *handle);

/* What decoding one file needs. Borrows its pointers. */
typedef struct {
    const Source *source;
    const char *fasta;         /* as cram_fasta_locate gives it, or NULL */
    bool doubts_reference;     /* a failure may be for want of the right one */
    bool needs_no_differences; /* as in CramSettings */
} CramDecoding;

/* Before the first record. */
MUST_CHECK bool cram_handle_prepare(CramHandle *handle, const CramDecoding *decoding, Error *error);

/* Appends the record that sam_read1 has left in the handle. `number` is its number in the file, from 1. */
MUST_CHECK bool cram_handle_append(const CramHandle *handle, const CramDecoding *decoding, uint64_t number,
                                   Buffer *records, Error *error);

/* Each fills the error, and is false. The second is for a record that htslib refused. */
bool cram_fail_as_damaged(const CramDecoding *decoding, uint64_t records, Error *error);
bool cram_fail_to_decode(const CramDecoding *decoding, uint64_t records, Error *error);

/* htslib only warns of a missing end marker, so a file cut between two containers would pass for whole. */
enum { CRAM_MARKER_BYTES = 14 };
bool is_cram_end_marker(const uint8_t last[CRAM_MARKER_BYTES], int major_version);

/* Takes as many of the queue's blocks as the records need, into `blocks`. Then fills and publishes them. */
MUST_CHECK bool reserve_record_blocks(BlockQueue *queue, const Buffer *records, Buffer *blocks, Error *error);
MUST_CHECK bool publish_record_blocks(const Buffer *records, const Buffer *blocks, int64_t file_position, Error *error);
