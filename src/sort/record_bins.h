/* Bins of packed BAM records, by their places or by their names. Stages pack the records on the device that has them,
 * and the host copies each into its bin. */
#pragma once
#include <pthread.h>

#include "bins.h"
#include "sort/sort_stages.h"

enum {
    LISTED_RECORD_BYTES = 2 * sizeof(KeyedItem) + sizeof(uint32_t), /* what sorting a bin takes for each */
    MAX_RECORD_BINS = 4096, /* those of a human genome at 30x then take about 75 MB each */
};

/* The host packs about so much at once, which stays in the cache. */
enum { READS_AT_ONCE = 256, RECORD_BYTES_AT_ONCE = 64 << 10 };

typedef struct Packer Packer;

/* Zeroed, it can be freed. It must not be moved. */
typedef struct {
    Bins bins;
    PackWork work;   /* what all packing shares */
    Packer *packers; /* one a thread */
    int threads;
    pthread_mutex_t lock; /* guards the next until the bins are flushed */
    Buffer baselines;
} RecordBins;

/* `reference` is borrowed, and NULL for ORDER_BY_TEMPLATE. The other arguments are bins_init's. */
MUST_CHECK bool record_bins_init(RecordBins *bins, const SortResources *resources, RecordOrder order,
                                 const Reference *reference, size_t wanted, size_t block_memory, Error *error);
void record_bins_free(RecordBins *bins);

/* The reads are numbered from `first_read`. No two calls may run with the same `thread` at once. */
MUST_CHECK bool record_bins_add(RecordBins *bins, int thread, ReadRecords reads, uint64_t first_read, Error *error);

/* The same for a card's piece, whose spare memory it takes. If that is too little, it clears `*fits`, and adds none. */
MUST_CHECK bool record_bins_add_piece(RecordBins *bins, int thread, CardPiece *piece, uint64_t first_read, bool *fits,
                                      Error *error);

uint32_t record_bins_longest_read(const RecordBins *bins);

/* For unpacking on the host, once the bins are flushed. */
SortWork record_bins_reading(const RecordBins *bins, RecordOrder order);
