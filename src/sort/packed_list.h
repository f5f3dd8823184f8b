/* A bin's records, listed with a key each. They are sorted while still packed, and so take little of the cache. */
#pragma once
#include "bins.h"
#include "support/prefetch.h"

typedef struct {
    uint64_t key;
    uint32_t block;  /* among the bin's */
    uint32_t offset; /* from that block's baseline */
} PackedRecord;

/* One thread's. Zeroed, it is ready. */
typedef struct {
    Buffer stored; /* the blocks that were on disk */
    Buffer blocks; /* a pointer to each one's baseline */
    Pages records; /* of PackedRecord, and as many again for sorting */
    size_t count, largest_item;
} PackedList;

void packed_list_free(PackedList *list);

/* Gets the bins' context, and as much of a record as `part` says. */
typedef uint64_t RecordKey(const void *context, const char *record);

MUST_CHECK bool packed_list_fill(PackedList *list, const Bins *bins, const Bin *bin, ItemPart part, RecordKey *key,
                                 Error *error);

static inline const Baseline *baseline_of(const PackedList *list, PackedRecord record) {
    return ((const Baseline *const *)list->blocks.data)[record.block];
}

static inline void unpack_listed(const PackedList *list, PackedRecord record, ItemPart part, char *item) {
    unpack_item(baseline_of(list, record), (const char *)baseline_of(list, record) + record.offset, part, item);
}

enum { RECORDS_OF_LEAD = 12 };

static inline void prefetch_listed(const PackedList *list, PackedRecord record) {
    prefetch_bytes((const char *)baseline_of(list, record) + record.offset, 3 * CACHE_LINE);
}

/* Unpacks the whole of `sorted[number]`, and starts to fetch a later one. */
static inline void unpack_in_order(const PackedList *list, const PackedRecord *sorted, size_t number, char *item) {
    if (number + RECORDS_OF_LEAD < list->count)
        prefetch_listed(list, sorted[number + RECORDS_OF_LEAD]);
    unpack_listed(list, sorted[number], ITEM_WHOLE, item);
}

/* `spare` is as large as `records`. Returns whichever of the two holds the result. */
PackedRecord *sort_by_key(PackedRecord *records, PackedRecord *spare, size_t count);
