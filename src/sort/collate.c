/* Distributes the records to bins by a hash of their names. Each bin is then a part, and is sorted by itself. */
#include "sort/collate.h"

#include <stdlib.h>

#include "batch/mates.h"
#include "name_group.h"
#include "order.h"

enum {
    MIN_THREAD_MEMORY = 256 << 10,
    MAX_THREAD_MEMORY = 256 << 20, /* holds a 4,096th of a human genome at 30x, so that no bin is split */
    FILE_BYTES_A_BIN = 256 << 10,  /* a small input's parts then stay in the cache */
    COPIES = 2,                    /* of a part: as it is loaded, and in order */
};

/* One thread's. */
typedef struct {
    BlockReader reader;
    Buffer items, records; /* the second is of TemplateRecord, and what sorting them takes */
} Workspace;

struct Collation {
    SortResources resources;
    Bins bins;
    Workspace *workspaces;
    uint64_t *records_before; /* of each bin, and then of the end */
    const char *const *paths; /* NULL unless repeats are refused */
};

static Key item_key(const void *context, const char *item) {
    (void)context;
    return (Key){{template_hash(item + sizeof(uint64_t))}};
}

static const ItemKind NAMED_ITEMS = {.size = record_item_size,
                                     .key = item_key,
                                     .is_record = true,
                                     .overhead = 2 * sizeof(TemplateRecord) + sizeof(uint32_t),
                                     .max_bins = 4096,
                                     .max_block_size = 16 << 10};

static bool start(Collation *collation, const CollationOptions *options, Error *error) {
    size_t threads = (size_t)options->threads;
    int64_t share = (int64_t)(options->memory / threads);
    int64_t working = max_int64(min_int64(share * 3 / 4, MAX_THREAD_MEMORY), MIN_THREAD_MEMORY);
    SpillFile *spills = allocate_zeroed(threads, sizeof *spills, error);
    if (!spills)
        return false;
    collation->resources = (SortResources){spills, options->threads, (size_t)working};
    for (size_t i = 0; i < threads; i++)
        if (!spill_init(&spills[i], options->folder, (size_t)max_int64(share - working, 0), error))
            return false;
    size_t wanted = options->file_bytes < 0 ? NAMED_ITEMS.max_bins : (size_t)options->file_bytes / FILE_BYTES_A_BIN;
    return (collation->workspaces = allocate_zeroed(threads, sizeof(Workspace), error)) &&
           bins_init(&collation->bins, &collation->resources, &NAMED_ITEMS, NULL, wanted, (size_t)working, error);
}

Collation *collation_new(const CollationOptions *options, Error *error) {
    Collation *collation = allocate_zeroed(1, sizeof *collation, error);
    if (collation && start(collation, options, error))
        return collation;
    collation_free(collation);
    return NULL;
}

void collation_free(Collation *collation) {
    if (!collation)
        return;
    bins_free(&collation->bins);
    for (int i = 0; i < collation->resources.threads; i++)
        spill_free(&collation->resources.spills[i]);
    for (int i = 0; collation->workspaces && i < collation->resources.threads; i++) {
        block_reader_free(&collation->workspaces[i].reader);
        buffer_free(&collation->workspaces[i].items);
        buffer_free(&collation->workspaces[i].records);
    }
    free(collation->resources.spills);
    free(collation->workspaces);
    free(collation->records_before);
    free(collation);
}

void collation_refuse_repeats(Collation *collation, const char *const *paths) {
    collation->paths = paths;
}

bool collation_add(Collation *collation, int thread, Buffer *records, uint64_t first_number, Error *error) {
    if (!buffer_reserve(records, PACK_SLACK, error))
        return false;
    for (const char *record = records->data; record < records->data + records->size; record += record_size(record)) {
        size_t bin = (template_hash(record) >> 32) * collation->bins.count >> 32;
        if (!bins_add(&collation->bins, thread, bin, first_number++, record, record_size(record), error))
            return false;
    }
    return true;
}

bool collation_finish(Collation *collation, Error *error) {
    Bins *bins = &collation->bins;
    if (!bins_flush(bins, error) || !bins_split(bins, collation->resources.thread_memory / COPIES, error) ||
        !(collation->records_before = allocate_zeroed(bins->count + 1, sizeof(uint64_t), error)))
        return false;
    for (size_t i = 0; i < bins->count; i++)
        collation->records_before[i + 1] = collation->records_before[i] + bins->bins[i].items;
    return true;
}

size_t collation_part_count(const Collation *collation) {
    return collation->bins.count;
}

uint64_t collation_records_before(const Collation *collation, size_t part) {
    return collation->records_before[part];
}

static bool fail_as_one_name(const char *record, Error *error) {
    return FAIL(error, "over %d records are named %s, so their mates can't be told; give each read its own name",
                MAX_TEMPLATE_RECORDS, record_name(record));
}

static bool refuse_block(void *context, const char *items, size_t size, Error *error) {
    (void)context, (void)size;
    return fail_as_one_name(items + sizeof(uint64_t), error);
}

static bool load_block(void *items, const char *block, size_t size, Error *error) {
    return buffer_append(items, block, size, error);
}

static bool check_no_repeat(const Collation *collation, TemplateRecord *records, size_t count, Error *error) {
    const TemplateRecord *copies = collation->paths ? find_repeated_read(records, count) : NULL;
    return !copies ||
           FAIL(error,
                "the read %s comes twice with the same read group and bases, in %.250s and in %.250s; leave out the "
                "copy, or if they are different reads, give each file its own group with `samtools addreplacerg`",
                record_name(copies[0].record), collation->paths[file_of_record(copies[0].record)],
                collation->paths[file_of_record(copies[1].record)]);
}

/* `records` share a key. */
static bool arrange_name(const Collation *collation, TemplateRecord *records, size_t count, Error *error) {
    if (count > MAX_TEMPLATE_RECORDS)
        return fail_as_one_name(records->record, error);
    drop_mate_suffixes(records, count);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && have_one_template(records[first].record, records[end].record);)
            end++;
        if (!check_no_repeat(collation, records + first, end - first, error))
            return false;
        arrange_template(records + first, end - first);
    }
    return true;
}

/* The keys are hashes, so with about as many buckets as records, most buckets hold one name or none. `starts` has room
 * for one more than the records. */
static void sort_by_name(const TemplateRecord *records, size_t count, uint32_t *starts, TemplateRecord *sorted) {
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = records[i].key < low ? records[i].key : low;
        high = records[i].key > high ? records[i].key : high;
    }
    int shift = 0;
    while (count > 0 && (high - low) >> shift >= count)
        shift++;
    memset(starts, 0, (count + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[((records[i].key - low) >> shift) + 1]++;
    for (size_t bucket = 0; bucket < count; bucket++)
        starts[bucket + 1] += starts[bucket];
    for (size_t i = 0; i < count; i++)
        sorted[starts[(records[i].key - low) >> shift]++] = records[i];
    for (size_t bucket = 0, first = 0; bucket < count; first = starts[bucket++])
        if (starts[bucket] - first > 1)
            qsort(sorted + first, starts[bucket] - first, sizeof *sorted, compare_template_records);
}

static bool arrange(const Collation *collation, TemplateRecord *records, size_t count, Error *error) {
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && records[end].key == records[first].key;)
            end++;
        if (!arrange_name(collation, records + first, end - first, error))
            return false;
    }
    return true;
}

bool collation_load(Collation *collation, size_t part, int thread, Buffer *records, Error *error) {
    const Bin *bin = &collation->bins.bins[part];
    Workspace *workspace = &collation->workspaces[thread];
    Buffer *items = &workspace->items;
    bool is_too_large = bin->has_one_key && bin->items > MAX_TEMPLATE_RECORDS;
    items->size = records->size = 0;
    if (is_too_large)
        return bin_visit(&collation->bins, bin, &workspace->reader, refuse_block, NULL, error);
    if (!buffer_reserve(items, bin->bytes, error) || !buffer_reserve(records, bin->bytes, error) ||
        !buffer_reserve(&workspace->records, (bin->items + 1) * NAMED_ITEMS.overhead, error) ||
        !bin_visit(&collation->bins, bin, &workspace->reader, load_block, items, error))
        return false;
    TemplateRecord *list = (TemplateRecord *)workspace->records.data, *next = list + bin->items;
    for (char *item = items->data; item < items->data + items->size; item += record_item_size(item))
        *next++ = (TemplateRecord){template_hash(item + sizeof(uint64_t)), item + sizeof(uint64_t)};
    sort_by_name(list + bin->items, bin->items, (uint32_t *)next, list);
    if (!arrange(collation, list, bin->items, error))
        return false;
    for (next = list; next < list + bin->items; next++) {
        memcpy(records->data + records->size, next->record, record_size(next->record));
        records->size += record_size(next->record);
    }
    return true;
}

const Collator COLLATOR = {collation_new,        collation_add,  collation_finish,
                           collation_part_count, collation_load, collation_free};
