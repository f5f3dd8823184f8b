/* Makes pairs on every core, and writes them in order. One round of blocks is written while the next is made. */
#pragma once
#include "common.h"
#include "fastq_file.h"
#include "support/parallel.h"

enum { BLOCK_PAIRS = 2048, ROUND_BLOCKS = 128 };

/* Appends a record to each block's text. The pair follows from its number, so the thread count changes nothing. */
typedef bool PairMaker(const void *context, int64_t number, FastqBlock blocks[2], Error *error);

typedef struct {
    FastqFile *files;
    int64_t pairs, round;
    PairMaker *make;
    const void *context;
    FastqBlock blocks[2][ROUND_BLOCKS][2]; /* by the round's parity, block and mate */
} PairWriter;

static inline bool write_last_round(PairWriter *writer, size_t mate, Error *error) {
    for (int block = 0; block < ROUND_BLOCKS; block++)
        if (!fastq_write(&writer->files[mate], &writer->blocks[(writer->round + 1) % 2][block][mate], error))
            return false;
    return true;
}

/* A round's first two tasks write the files, and the others make a block each. */
static inline bool run_task(void *context, size_t task, int thread, Error *error) {
    (void)thread;
    PairWriter *writer = context;
    if (task < 2)
        return write_last_round(writer, task, error);
    int64_t block = (int64_t)task - 2, first = (writer->round * ROUND_BLOCKS + block) * BLOCK_PAIRS;
    FastqBlock *blocks = writer->blocks[writer->round % 2][block];
    for (int64_t number = first; number < smaller(first + BLOCK_PAIRS, writer->pairs); number++)
        if (!writer->make(writer->context, number, blocks, error))
            return false;
    return fastq_pack(&writer->files[0], &blocks[0], error) && fastq_pack(&writer->files[1], &blocks[1], error);
}

/* The files need only their paths. */
static inline bool write_pairs(FastqFile files[2], int64_t pairs, PairMaker *make, const void *context, Error *error) {
    static PairWriter writer; /* its buffers last until the program ends */
    writer = (PairWriter){.files = files, .pairs = pairs, .make = make, .context = context};
    if (!fastq_create(&files[0], error) || !fastq_create(&files[1], error))
        return false;
    for (; (writer.round - 1) * ROUND_BLOCKS * BLOCK_PAIRS < pairs; writer.round++)
        if (!parallel_for(usable_cores(), 2 + ROUND_BLOCKS, run_task, &writer, error))
            return false;
    return fastq_finish(&files[0], error) && fastq_finish(&files[1], error);
}
