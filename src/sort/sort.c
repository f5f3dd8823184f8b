#include "sort.h"

#include <stdlib.h>

#include "marker.h"
#include "order.h"
#include "parallel.h"

enum {
    MIN_THREAD_MEMORY = 256 << 10,
    AMPLE_THREAD_MEMORY = 256 << 20, /* enough to sort a human genome at 30x without splitting a pile */
    /* Lighter piles are joined up to this. A part then fills many BGZF blocks, and a small run still has several. */
    JOINED_WEIGHT = 8 << 20,
    MIN_PILE_BASES = 256,
    PREFETCHED_RECORDS = 6,
};

/* One thread's working memory. */
typedef struct {
    Buffer last_record; /* of a call to sort_add, with slack */
    BlockReader reader;
    Pages items, records;
    size_t size, count; /* loaded so far, of those two */
    const RecordSort *sort;
} Desk;

struct RecordSort {
    const Reference *reference;
    Table table;
    Piles piles;
    uint64_t keys_a_pile; /* while dealing */
    uint64_t max_weight;
    Marker *marker; /* or NULL */
    Buffer parts;   /* of size_t: the first pile of each, and then the number of piles */
    Desk *desks;
};

/* Half of a small bound goes to the threads' work, and a quarter of a large one. The rest holds blocks. */
static bool share_memory(RecordSort *sort, const SortOptions *options, int threads, Error *error) {
    int64_t share = (int64_t)(options->memory / (size_t)threads);
    int64_t working = max_int64(min_int64(share / 2, max_int64(share / 4, AMPLE_THREAD_MEMORY)), MIN_THREAD_MEMORY);
    sort->table = (Table){allocate_zeroed((size_t)threads, sizeof(Shelf), error), threads, (size_t)working};
    if (!sort->table.shelves)
        return false;
    for (int i = 0; i < threads; i++)
        if (!shelf_init(&sort->table.shelves[i], options->folder, (size_t)max_int64(share - working, 0), error))
            return false;
    return true;
}

static bool start(RecordSort *sort, const SortOptions *options, const char *header, int threads, Error *error) {
    const Reference *reference = sort->reference;
    if (!share_memory(sort, options, threads, error) ||
        !(sort->desks = allocate_zeroed((size_t)threads, sizeof(Desk), error)))
        return false;
    size_t quarter = sort->table.thread_memory / 4;
    if (!piles_init(&sort->piles, &sort->table, &RECORD_ITEMS, reference, (size_t)reference->length / MIN_PILE_BASES,
                    3 * quarter, error))
        return false;
    /* The last pile is for the records with no place. */
    sort->keys_a_pile = 2 * (uint64_t)reference->length / (sort->piles.count - 1) + 1;
    return !options->mark_duplicates ||
           (sort->marker = marker_new(&sort->table, reference, header, options, quarter, error));
}

RecordSort *sort_new(const SortOptions *options, const Reference *reference, const char *header, int threads,
                     int reserved, Error *error) {
    RecordSort *sort = allocate_zeroed(1, sizeof *sort, error);
    if (!sort)
        return NULL;
    sort->reference = reference;
    if (!start(sort, options, header, threads, error)) {
        sort_free(sort);
        return NULL;
    }
    sort->max_weight = sort->table.thread_memory / (size_t)(1 + reserved);
    return sort;
}

static bool clear_place(void *context, size_t place, int thread, Error *error) {
    (void)thread, (void)error;
    RecordSort *sort = context;
    shelf_free(&sort->table.shelves[place]);
    buffer_free(&sort->desks[place].last_record);
    block_reader_free(&sort->desks[place].reader);
    pages_free(&sort->desks[place].items);
    pages_free(&sort->desks[place].records);
    return true;
}

void sort_free(RecordSort *sort) {
    if (!sort)
        return;
    marker_free(sort->marker);
    piles_free(&sort->piles);
    /* The kernel takes seconds to drop tens of gigabytes of files and pages, so the threads share that too. */
    Error unused;
    if (!sort->desks || !parallel_for(sort->table.threads, (size_t)sort->table.threads, clear_place, sort, &unused))
        for (int i = 0; sort->table.shelves && i < sort->table.threads; i++)
            shelf_free(&sort->table.shelves[i]);
    free(sort->table.shelves);
    free(sort->desks);
    buffer_free(&sort->parts);
    free(sort);
}

static size_t first_pile(const RecordSort *sort, const char *record) {
    return record_head(record).place.contig < 0 ? sort->piles.count - 1
                                                : position_key(sort->reference, record) / sort->keys_a_pile;
}

static const char *copy_with_slack(Buffer *copy, const char *record, Error *error) {
    _Static_assert(SQUEEZE_SLACK <= sizeof(BamHead), "any record but the last is followed by enough");
    return buffer_reserve(copy, record_size(record) + SQUEEZE_SLACK, error)
               ? memcpy(copy->data, record, record_size(record))
               : NULL;
}

bool sort_add(RecordSort *sort, int thread, const char *records, size_t size, uint64_t *next_read, Error *error) {
    if (sort->marker && !marker_add(sort->marker, thread, records, size, *next_read, error))
        return false;
    const char *end = records + size, *ahead = records;
    uint64_t serial = 0;
    int lead = 0;
    for (const char *record = records; record < end; record += record_size(record), lead--) {
        for (; lead < PREFETCHED_RECORDS && ahead < end; ahead += record_size(ahead), lead++)
            piles_prefetch(&sort->piles, thread, first_pile(sort, ahead), record_size(ahead));
        serial = record_is_primary(record) ? (*next_read)++ << SERIAL_READ_SHIFT : serial + 1;
        const char *readable = record + record_size(record) < end
                                   ? record
                                   : copy_with_slack(&sort->desks[thread].last_record, record, error);
        if (!readable ||
            !piles_add(&sort->piles, thread, first_pile(sort, record), serial, readable, record_size(record), error))
            return false;
    }
    return true;
}

static bool join_piles(RecordSort *sort, Error *error) {
    const Piles *piles = &sort->piles;
    uint64_t limit = sort->max_weight < JOINED_WEIGHT ? sort->max_weight : JOINED_WEIGHT, joined = limit;
    for (size_t pile = 0; pile < piles->count; pile++) {
        uint64_t weight = pile_weight(piles, &piles->piles[pile]);
        joined += weight;
        if (joined <= limit)
            continue;
        joined = weight;
        if (!buffer_append(&sort->parts, &pile, sizeof pile, error))
            return false;
    }
    return buffer_append(&sort->parts, &piles->count, sizeof piles->count, error);
}

bool sort_finish(RecordSort *sort, Error *error) {
    return piles_end_dealing(&sort->piles, error) && (!sort->marker || marker_finish(sort->marker, error)) &&
           piles_split(&sort->piles, sort->max_weight, error) && join_piles(sort, error);
}

size_t sort_part_count(const RecordSort *sort) {
    return sort->parts.size / sizeof(size_t) - 1;
}

uint64_t sort_spilled_bytes(const RecordSort *sort) {
    uint64_t bytes = 0;
    for (int i = 0; i < sort->table.threads; i++)
        bytes += shelf_spilled_bytes(&sort->table.shelves[i]);
    return bytes;
}

const DuplicateCounts *sort_duplicate_counts(const RecordSort *sort) {
    return sort->marker ? marker_counts(sort->marker) : NULL;
}

static bool load_block(void *context, const char *block, size_t size, Error *error) {
    (void)error;
    Desk *desk = context;
    char *items = memcpy((char *)desk->items.data + desk->size, block, size);
    SortedRecord *loaded = (SortedRecord *)desk->records.data + desk->count;
    for (char *item = items, *record; item < items + size; item = record + record_size(record)) {
        record = item + sizeof(uint64_t);
        *loaded++ = (SortedRecord){position_key(desk->sort->reference, record), record};
    }
    if (desk->sort->marker)
        marker_flag(desk->sort->marker, items, size);
    desk->size += size;
    desk->count = (size_t)(loaded - (SortedRecord *)desk->records.data);
    return true;
}

bool sort_load_part(RecordSort *sort, int thread, size_t number, SortedPart *part, Error *error) {
    const size_t *firsts = (const size_t *)sort->parts.data;
    const Pile *first = sort->piles.piles + firsts[number], *end = sort->piles.piles + firsts[number + 1];
    Desk *desk = &sort->desks[thread];
    size_t size = 0, count = 0;
    for (const Pile *pile = first; pile < end; pile++) {
        size += pile->bytes;
        count += pile->items;
    }
    if (!pages_reserve(&desk->items, size, error) ||
        !pages_reserve(&desk->records, 2 * count * sizeof(SortedRecord), error))
        return false;
    desk->sort = sort;
    desk->size = desk->count = 0;
    for (const Pile *pile = first; pile < end; pile++)
        if (!pile_visit(&sort->piles, pile, &desk->reader, load_block, desk, error))
            return false;
    SortedRecord *records = desk->records.data;
    *part = (SortedPart){sort_records(records, records + count, count), count};
    return true;
}
