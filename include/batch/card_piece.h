/* Some of a batch's reads while a card has them, with their placements and their records. Those who count and sort them
 * run their stages there, so the records never reach the host whole. */
#pragma once
#include "batch/bam_record.h"
#include "batch/placement.h"
#include "batch/reads.h"
#include "device/arena.h"
#include "device/device.h"
#include "index/reference.h"

/* Some reads' BAM records in one memory, and RECORD_SLACK after them. A read's primary record comes first. */
typedef struct {
    const char *bytes;
    const uint32_t *starts; /* of each read's, and one more; the first is 0 */
    uint32_t count;         /* of the reads */
    size_t size;
} ReadRecords;

HOST_DEVICE const char *read_records(ReadRecords reads, uint32_t read) {
    return reads.bytes + reads.starts[read];
}

typedef struct {
    const ReadBatch *host_batch;
    ReadSlice reads; /* of that */

    /* These are the card's, and number the reads from 0. Work that is queued on the device finds them ready. */
    Device *device;
    Reference reference;
    ReadBatch batch;
    BatchResults results;
    ReadRecords records;

    /* Memory on the card and on the host, which each may use until it returns. The host's could hold the records. */
    Arena spare, pinned;
} CardPiece;
