/* A batch of parsed reads, in flat arrays that are reused from batch to batch. Zeroed, it is empty. */
#pragma once
#include "support/buffer.h"
#include "support/limits.h"
#include "support/portable.h"

/* A read past MAX_READ_LENGTH is left unmapped, and one past this is refused: it is no sequencer's, but a chromosome.
 */
enum { MAX_INPUT_READ_LENGTH = 5000000, READ_LENGTH_BITS = 23 };

/* Offsets are from read_text. Nothing there ends in a NUL. */
typedef struct {
    const char *source; /* the input's own bytes, when they needed no change; NULL for the batch's text */
    uint32_t name;      /* valid for SAM, with any mate suffix gone */
    uint32_t bases;     /* upper-case IUPAC letters */
    uint32_t qualities; /* Phred+33, or NO_QUALITIES */
    uint32_t tags;      /* SAM fields to copy into the read's records, each after a tab */
    uint16_t name_length, tags_length;
    uint32_t length : READ_LENGTH_BITS; /* so that two reads fit a cache line */
    bool failed_qc : 1;                 /* as its record or its comment says */
    int8_t to_mate;                     /* in a mixed batch, as mate_offset gives it */
} Read;

#define NO_QUALITIES UINT32_MAX

enum { PHRED_OFFSET = 33 };

/* Bytes that may be read past the end of any field, so that loops can work in whole vectors. */
enum { READ_TEXT_SLACK = 64 };

/* A FASTQ or FASTA record as its file has it. Offsets are from `text`. */
typedef struct {
    const char *text;    /* its @ or >, in the input's own bytes */
    uint32_t length;     /* in bases */
    uint32_t qualities;  /* 0 in FASTA */
    uint32_t first_base; /* of the parsed read, which has lost any UMI before that */
    uint16_t header_length, bases;
    bool is_wrapped;
    bool needs_tags; /* the parsed read's hold a UMI from another file */
} OriginalRead;

typedef struct {
    Buffer text;
    Buffer reads;                  /* of Read; in a paired batch, mates are neighbours, read 1 first */
    uint32_t count;                /* of reads */
    bool paired;                   /* every read has a mate */
    bool mixed;                    /* some have one, and some don't */
    bool has_pinned_sources;       /* a card can copy its reads' sources at full speed */
    const char *read_group;        /* the ID for its records, or NULL; borrowed */
    const OriginalRead *originals; /* one for each read, if the reader keeps them; else NULL; borrowed */
} ReadBatch;

/* A batch's reads from `first` up to `end`. It never separates mates. */
typedef struct {
    uint32_t first, end;
} ReadSlice;

HOST_DEVICE const Read *batch_reads(const ReadBatch *batch) {
    return (const Read *)batch->reads.data;
}

HOST_DEVICE const char *read_text(const ReadBatch *batch, const Read *read) {
    return read->source ? read->source : batch->text.data;
}

/* Where a read's mate is: 1 for read 1, -1 for read 2, and 0 for a single read. */
HOST_DEVICE int mate_offset(const ReadBatch *batch, uint32_t number) {
    if (batch->paired)
        return number & 1 ? -1 : 1;
    return batch->mixed ? batch_reads(batch)[number].to_mate : 0;
}
