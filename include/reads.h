/* A batch of parsed reads, in flat arrays that are reused from batch to batch. Zeroed, it is empty. */
#pragma once
#include <stdint.h>

#include "buffer.h"
#include "core/limits.h"

/* Offsets are into the batch's text. Nothing there ends in a NUL. */
typedef struct {
    uint32_t name;      /* valid for SAM, with any mate suffix gone */
    uint32_t bases;     /* upper-case IUPAC letters */
    uint32_t qualities; /* Phred+33, or NO_QUALITIES */
    uint32_t tags;      /* SAM fields to copy into the read's records, each after a tab */
    uint16_t name_length, length, tags_length;
} Read;

#define NO_QUALITIES UINT32_MAX

/* Bytes that may be read past the end of any field, so that loops can work in whole vectors. */
enum { READ_TEXT_SLACK = 64 };

typedef struct {
    Buffer text;
    Buffer reads;   /* of Read; in a paired batch, mates are neighbours, read 1 first */
    uint32_t count; /* of reads */
    bool paired;
} ReadBatch;

static inline const Read *batch_reads(const ReadBatch *batch) {
    return (const Read *)batch->reads.data;
}
