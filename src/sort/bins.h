/* Items dealt onto piles by many threads, with no lock. An item is a 64-bit word and the bytes that follow it.
 *
 * Each thread has a tray for each pile. A full tray goes to that thread's shelf as a block, which names the block
 * before it, so the bookkeeping doesn't grow with the input. */
#pragma once
#include <string.h>

#include "pack.h"
#include "spill_file.h"

enum { KEY_WORDS = 3 };

/* Compared word by word. */
typedef struct {
    uint64_t words[KEY_WORDS];
} Key;

int compare_keys(const void *first, const void *second);

typedef struct {
    size_t (*size)(const char *item);
    Key (*key)(const void *context, const char *item);
    bool is_record;  /* what follows the word is a BAM record, and is kept squeezed */
    size_t overhead; /* the bytes that working on a pile takes for each item, besides the item */
    size_t max_piles, max_tray_size;
} ItemKind;

typedef struct {
    uint64_t address;
    uint32_t stored_size, size; /* the size is the items', and 0 for no block */
    uint32_t checksum;          /* of a block on disk */
} Link;

/* One thread's blocks of one pile. */
typedef struct {
    Link last;
    uint64_t bytes, items;
} Chain;

typedef struct {
    Chain *chains; /* one a thread */
    uint64_t bytes, items;
    bool has_one_key;
} Pile;

typedef struct {
    uint32_t filled; /* with its link and any model; 0 when empty */
    uint32_t size, items;
} Tray;

/* What one thread deals with. */
typedef struct {
    Tray *trays;
    Pages contents;
    Buffer large_tray; /* for an item that fits no other */
} Hand;

/* What all sets of piles of a sort share. */
typedef struct {
    Shelf *shelves; /* one a thread */
    int threads;
    size_t thread_memory; /* what each may use for its trays, and later to work on a pile */
} Table;

/* Zeroed, it can be freed. */
typedef struct {
    const Table *table;
    const ItemKind *kind;
    const void *context; /* for the kind's key */
    Pile *piles;
    size_t count, tray_size;
    Hand *hands; /* NULL after piles_end_dealing */
} Piles;

/* Makes `wanted` piles, or as many as have trays within `tray_memory` a thread. Borrows the pointers. */
MUST_CHECK bool piles_init(Piles *piles, const Table *table, const ItemKind *kind, const void *context, size_t wanted,
                           size_t tray_memory, Error *error);
void piles_free(Piles *piles);

/* A record must be followed by SQUEEZE_SLACK bytes that may be read. */
MUST_CHECK bool piles_add(Piles *piles, int thread, size_t pile, uint64_t word, const void *rest, size_t rest_size,
                          Error *error);

/* Trays are too many for the cache. This fetches the place of the pile's next item. */
void piles_prefetch(const Piles *piles, int thread, size_t pile, size_t size);

/* Shelves what is left in the trays, frees them, and sets the piles' totals. */
MUST_CHECK bool piles_end_dealing(Piles *piles, Error *error);

/* The memory that working on a pile takes. */
static inline uint64_t pile_weight(const Piles *piles, const Pile *pile) {
    return pile->bytes + pile->items * piles->kind->overhead;
}

/* Deals each pile above `max_weight` onto lighter ones, in the order of their keys, until all that remain above it
 * have one key. */
MUST_CHECK bool piles_split(Piles *piles, uint64_t max_weight, Error *error);

/* One thread's. Zeroed, it is ready. */
typedef struct {
    Buffer stored, items;
} BlockReader;

void block_reader_free(BlockReader *reader);

/* `items` are whole, and last for the call. Records are followed by SQUEEZE_SLACK bytes. */
typedef bool BlockVisitor(void *context, const char *items, size_t size, Error *error);

/* Blocks come in no useful order. */
MUST_CHECK bool chain_visit(const Piles *piles, const Pile *pile, int chain, BlockReader *reader, BlockVisitor *visit,
                            void *context, Error *error);
MUST_CHECK bool pile_visit(const Piles *piles, const Pile *pile, BlockReader *reader, BlockVisitor *visit,
                           void *context, Error *error);

static inline uint64_t item_word(const char *item) {
    uint64_t word;
    memcpy(&word, item, sizeof word);
    return word;
}
