/* Distributes the records to bins by a hash of their names. Each bin is then a part, and is sorted by itself. */
#include "sort/collate.h"

#include <stdlib.h>

#include "batch/mates.h"
#include "name_group.h"
#include "packed_list.h"

enum {
    MIN_THREAD_MEMORY = 256 << 10,
    MAX_THREAD_MEMORY = 256 << 20, /* holds a 4,096th of a human genome at 30x, so that no bin is split */
    FILE_BYTES_A_BIN = 256 << 10,  /* a small input's parts then stay in the cache */
    COPIES = 2,                    /* of a part, at most: as it is stored, and in order */
    PREFETCHED_RECORDS = 16,
};

/* One thread's. */
typedef struct {
    PackedList list;
    Buffer items, records; /* of one hash: unpacked, and a TemplateRecord for each */
} Workspace;

struct Collation {
    SortResources resources;
    Bins bins;
    Workspace *workspaces;
    uint64_t *records_before; /* of each bin, and then of the end */
    const char *const *paths; /* NULL unless repeats are refused */
};

/* A template's records share a key, so that no split parts them. */
static Key item_key(const void *context, const char *item) {
    (void)context;
    return record_key(NULL, ORDER_BY_TEMPLATE, item + sizeof(uint64_t), 0);
}

static const ItemKind NAMED_ITEMS = {.size = record_item_size,
                                     .key = item_key,
                                     .is_record = true,
                                     .overhead = LISTED_RECORD_BYTES,
                                     .max_bins = 4096,
                                     .max_block_size = 16 << 10};

static bool start(Collation *collation, const CollationOptions *options, Error *error) {
    size_t threads = (size_t)options->threads;
    int64_t share = (int64_t)(options->memory / threads);
    int64_t working = max_int64(min_int64(share * 3 / 4, MAX_THREAD_MEMORY), MIN_THREAD_MEMORY);
    if (!sort_resources_init(&collation->resources, options->threads, (size_t)working,
                             (size_t)max_int64(share - working, 0), options->folder, error))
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
    for (int i = 0; collation->workspaces && i < collation->resources.threads; i++) {
        packed_list_free(&collation->workspaces[i].list);
        buffer_free(&collation->workspaces[i].items);
        buffer_free(&collation->workspaces[i].records);
    }
    sort_resources_free(&collation->resources);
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
    Bins *bins = &collation->bins;
    for (const char *record = records->data, *end = record + records->size; record < end;) {
        size_t numbers[PREFETCHED_RECORDS], count = 0;
        for (const char *ahead = record; count < PREFETCHED_RECORDS && ahead < end; ahead += record_size(ahead)) {
            numbers[count] = (template_hash(ahead) >> 32) * bins->count >> 32;
            bins_prefetch(bins, thread, numbers[count++], record_size(ahead));
        }
        for (size_t i = 0; i < count; i++, record += record_size(record))
            if (!bins_add(bins, thread, numbers[i], first_number++, record, record_size(record), error))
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

static bool refuse_block(void *context, const char *bytes, BlockLink link, Error *error) {
    (void)context, (void)link;
    char record[NAMED_RECORD_BYTES];
    unpack_record_part(NULL, (const Baseline *)bytes, bytes + sizeof(Baseline), ITEM_NAME, record);
    return fail_as_one_name(record, error);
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
    if (arrange_plain_pair(records, count))
        return true;
    qsort(records, count, sizeof *records, compare_template_records);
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

/* Unpacks the listed records from `first` to `end`, which share a key. */
static bool unpack_name(Workspace *workspace, const SortWork *sorted, uint32_t first, uint32_t end, Error *error) {
    Buffer *items = &workspace->items;
    items->size = 0;
    for (uint32_t i = first; i < end; i++) {
        const KeyedItem *listed = &sorted->records[i];
        if (!buffer_reserve(items, sizeof(uint64_t) + listed->size + PACK_SLACK, error))
            return false;
        prefetch_later_record(sorted, i);
        char *item = items->data + items->size;
        uint64_t number = pack_code()->unpack(NULL, (const Baseline *)listed->base, listed->base + listed->offset,
                                              item + sizeof number);
        memcpy(item, &number, sizeof number);
        items->size += sizeof number + listed->size;
    }
    if (!buffer_reserve(&workspace->records, (end - first) * sizeof(TemplateRecord), error))
        return false;
    TemplateRecord *next = (TemplateRecord *)workspace->records.data;
    for (char *item = items->data; item < items->data + items->size; item += record_item_size(item))
        *next++ = (TemplateRecord){0, item + sizeof(uint64_t)};
    return true;
}

/* `out` has room. */
static bool append_name(const Collation *collation, const Workspace *workspace, size_t count, Buffer *out,
                        Error *error) {
    TemplateRecord *records = (TemplateRecord *)workspace->records.data;
    if (!arrange_name(collation, records, count, error))
        return false;
    for (const TemplateRecord *next = records; next < records + count; next++) {
        memcpy(out->data + out->size, next->record, record_size(next->record));
        out->size += record_size(next->record);
    }
    return true;
}

bool collation_load(Collation *collation, size_t part, int thread, Buffer *records, Error *error) {
    const Bin *bin = &collation->bins.bins[part];
    Workspace *workspace = &collation->workspaces[thread];
    PackedList *list = &workspace->list;
    records->size = 0;
    if (bin->has_one_key && bin->items > MAX_TEMPLATE_RECORDS)
        return bin_visit_packed(&collation->bins, bin, &list->stored, refuse_block, NULL, error);
    Listing listing = {.device = collation->resources.cpu, .work.order = ORDER_BY_TEMPLATE};
    if (!buffer_reserve(records, bin->bytes, error) ||
        !packed_list_gather(list, &collation->bins, bin, bin + 1, error) ||
        !listing_start_on_host(&listing, list, error))
        return false;
    listing_queue_sorting(&listing, list);
    const KeyedItem *sorted = listing.work.records;
    for (uint32_t first = 0, end; first < list->count; first = end) {
        for (end = first + 1; end < list->count && sorted[end].key.words[0] == sorted[first].key.words[0];)
            end++;
        if (!unpack_name(workspace, &listing.work, first, end, error) ||
            !append_name(collation, workspace, end - first, records, error))
            return false;
    }
    return true;
}

const Collator COLLATOR = {collation_new,        collation_add,  collation_finish,
                           collation_part_count, collation_load, collation_free};
