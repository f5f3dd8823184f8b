/* Items distributed to bins by many threads, with no lock. An item is a 64-bit word and the bytes that follow it.
 * These bins are ranges of sort keys, and have nothing to do with those of a BAM index.
 *
 * Each thread has an open block for each bin. Blocks are kept in that thread's spill file, and each names the one
 * before it, so the bookkeeping doesn't grow with the input. */
#pragma once
#include <string.h>

#include "pack.h"
#include "sort_resources.h"

/* For qsort. */
int compare_keys(const void *first, const void *second);

typedef struct {
    size_t (*size)(const char *item);
    Key (*key)(const void *context, const char *item);
    bool is_record;                  /* what follows the word is a BAM record, and is kept packed */
    size_t overhead;                 /* the bytes that working on a bin takes for each item, besides the item */
    size_t max_bins, max_block_size; /* the second is below 64 KiB */
} ItemKind;

typedef struct {
    uint64_t address;
    uint32_t stored_size, size; /* the size is the items', and 0 for no block */
    uint32_t items;
    uint32_t checksum; /* of a block on disk */
} BlockLink;

/* One thread's blocks of one bin. */
typedef struct {
    BlockLink last;
    uint64_t bytes, items;
    uint64_t bytes_on_disk; /* of the blocks as they are stored */
} BlockList;

typedef struct {
    BlockList *lists; /* one a thread */
    uint64_t bytes, items, bytes_on_disk;
    bool has_one_key;
} Bin;

typedef struct {
    char *contents; /* NULL when it is empty */
    uint32_t size;
    uint16_t filled, items; /* the first with its link and any baseline */
} OpenBlock;

/* One thread's open blocks, one a bin. */
typedef struct {
    OpenBlock *blocks;
    uint64_t *addresses; /* of those that are filled in the spill file's memory */
    Pages contents;      /* of the others, which are copied when they are full */
    Buffer large_block;  /* for an item that fits no other */
} BinWriter;

/* Zeroed, it can be freed. */
typedef struct {
    const SortResources *resources;
    const ItemKind *kind;
    const void *context; /* for the kind's key; that of records is NULL or their Reference */
    Bin *bins;
    size_t count, block_size;
    BinWriter *writers; /* NULL after bins_flush */
} Bins;

/* Makes `wanted` bins, or as many as have open blocks within `block_memory` a thread. Borrows the pointers. */
MUST_CHECK bool bins_init(Bins *bins, const SortResources *resources, const ItemKind *kind, const void *context,
                          size_t wanted, size_t block_memory, Error *error);
void bins_free(Bins *bins);

/* A record must be followed by PACK_SLACK bytes that may be read. */
MUST_CHECK bool bins_add(Bins *bins, int thread, size_t bin, uint64_t word, const void *rest, size_t rest_size,
                         Error *error);

/* The open blocks are too many for the cache. This fetches the place of the bin's next item. */
void bins_prefetch(const Bins *bins, int thread, size_t bin, size_t size);

/* Stores the open blocks, frees them, and sets the bins' totals. */
MUST_CHECK bool bins_flush(Bins *bins, Error *error);

/* The memory that working on a bin takes. */
static inline uint64_t bin_memory(const Bins *bins, const Bin *bin) {
    return bin->bytes + bin->items * bins->kind->overhead;
}

/* Splits each bin that needs over `max_memory` into smaller ones, in the order of keys, until all that still do
 * have one key. */
MUST_CHECK bool bins_split(Bins *bins, uint64_t max_memory, Error *error);

/* One thread's. Zeroed, it is ready. */
typedef struct {
    Buffer stored, items;
} BlockReader;

void block_reader_free(BlockReader *reader);

/* `items` are whole, and last for the call. Records are followed by PACK_SLACK bytes. */
typedef bool BlockVisitor(void *context, const char *items, size_t size, Error *error);

/* Blocks come in no useful order. */
MUST_CHECK bool block_list_visit(const Bins *bins, const Bin *bin, int list, BlockReader *reader, BlockVisitor *visit,
                                 void *context, Error *error);
MUST_CHECK bool bin_visit(const Bins *bins, const Bin *bin, BlockReader *reader, BlockVisitor *visit, void *context,
                          Error *error);

/* `bytes` follow the block's link, and open with its baseline. */
typedef bool PackedVisitor(void *context, const char *bytes, BlockLink link, Error *error);

/* For a bin of records. Blocks on disk are appended to `stored`, so they last if that has room for `bytes_on_disk`. */
MUST_CHECK bool bin_visit_packed(const Bins *bins, const Bin *bin, Buffer *stored, PackedVisitor *visit, void *context,
                                 Error *error);

static inline uint64_t item_word(const char *item) {
    uint64_t word;
    memcpy(&word, item, sizeof word);
    return word;
}

/* As ItemKind.size, for records. */
static inline size_t record_item_size(const char *item) {
    return sizeof(uint64_t) + record_size(item + sizeof(uint64_t));
}
