/* Items distributed to bins by many threads, with no lock. These bins are ranges of sort keys, and have nothing to do
 * with those of a BAM index.
 *
 * Each thread has an open block for each bin. Blocks are kept in that thread's spill file, and each names the one
 * before it, so the bookkeeping doesn't grow with the input. */
#pragma once
#include <string.h>

#include "sort/packed_head.h"
#include "sort_resources.h"

/* For qsort. */
int compare_keys(const void *first, const void *second);

typedef struct {
    Key key;
    size_t size, full_size; /* as it is stored, and when it is worked on */
} ItemFacts;

typedef struct {
    ItemFacts (*describe)(const void *context, const char *item);
    size_t overhead;                 /* the bytes that working on a bin takes for each item, besides the item */
    size_t max_bins, max_block_size; /* the second is below 64 KiB */
} ItemKind;

typedef struct {
    uint64_t address;
    uint32_t stored_size, size; /* the second is the items' full size, and 0 for no block */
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
    uint16_t filled, items; /* the first with its link */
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
    const void *context; /* for the kind's function */
    Bin *bins;
    size_t count, block_size;
    BinWriter *writers; /* NULL after bins_flush */
} Bins;

/* Makes `wanted` bins, or as many as have open blocks within `block_memory` a thread. Borrows the pointers. */
MUST_CHECK bool bins_init(Bins *bins, const SortResources *resources, const ItemKind *kind, const void *context,
                          size_t wanted, size_t block_memory, Error *error);
void bins_free(Bins *bins);

/* The sizes are as in ItemFacts. */
MUST_CHECK bool bins_add(Bins *bins, int thread, size_t bin, const void *item, size_t size, size_t full_size,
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

/* `items` are whole, last for the call, and are followed by PACK_SLACK bytes. */
typedef bool BlockVisitor(void *context, const char *items, size_t size, Error *error);

/* Blocks come in no useful order. `stored` is the thread's working memory. */
MUST_CHECK bool block_list_visit(const Bins *bins, const Bin *bin, int list, Buffer *stored, BlockVisitor *visit,
                                 void *context, Error *error);
MUST_CHECK bool bin_visit(const Bins *bins, const Bin *bin, Buffer *stored, BlockVisitor *visit, void *context,
                          Error *error);

/* Returns the items of the block that `*link` names in that list, and moves the link on to the next. A block on disk is
 * appended to `stored`, so all of a bin's last if that has room for `bytes_on_disk`. NULL on failure. */
MUST_CHECK const char *take_block(const Bins *bins, int list, BlockLink *link, Buffer *stored, Error *error);

/* Of a block's items as they are stored, with the slack. */
static inline uint32_t stored_item_bytes(BlockLink link) {
    return link.stored_size - (uint32_t)sizeof link;
}

static inline uint64_t item_word(const char *item) {
    uint64_t word;
    memcpy(&word, item, sizeof word);
    return word;
}
