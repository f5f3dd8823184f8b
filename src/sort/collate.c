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
};

/* One thread's. */
typedef struct {
    PackedList list;
    Buffer items, records; /* of one hash: unpacked, and a TemplateRecord for each */
} Workspace;

struct Collation {
    SortResources resources;
    RecordBins records;
    Workspace *workspaces;
    uint64_t *records_before; /* of each bin, and then of the end */
    const char *const *paths; /* NULL unless repeats are refused */
};

static bool start(Collation *collation, const CollationOptions *options, Error *error) {
    size_t threads = (size_t)options->threads;
    int64_t share = (int64_t)(options->memory / threads);
    int64_t working = max_int64(min_int64(share * 3 / 4, MAX_THREAD_MEMORY), MIN_THREAD_MEMORY);
    if (!sort_resources_init(&collation->resources, options->threads, (size_t)working,
                             (size_t)max_int64(share - working, 0), options->folder, error))
        return false;
    size_t wanted = options->file_bytes < 0 ? MAX_RECORD_BINS : (size_t)options->file_bytes / FILE_BYTES_A_BIN;
    return (collation->workspaces = allocate_zeroed(threads, sizeof(Workspace), error)) &&
           record_bins_init(&collation->records, &collation->resources, ORDER_BY_TEMPLATE, NULL, wanted,
                            (size_t)working, error);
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
    record_bins_free(&collation->records);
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
    uint32_t starts[READS_AT_ONCE + 1] = {0};
    for (size_t done = 0; done < records->size;) {
        ReadRecords some = {records->data + done, starts, 0, 0};
        while (done + some.size < records->size && some.count < READS_AT_ONCE && some.size < RECORD_BYTES_AT_ONCE) {
            some.size += record_size(some.bytes + some.size);
            starts[++some.count] = (uint32_t)some.size;
        }
        if (!record_bins_add(&collation->records, thread, some, first_number, error))
            return false;
        first_number += some.count;
        done += some.size;
    }
    return true;
}

bool collation_finish(Collation *collation, Error *error) {
    Bins *bins = &collation->records.bins;
    if (!bins_flush(bins, error) || !bins_split(bins, collation->resources.thread_memory / COPIES, error) ||
        !(collation->records_before = allocate_zeroed(bins->count + 1, sizeof(uint64_t), error)))
        return false;
    for (size_t i = 0; i < bins->count; i++)
        collation->records_before[i + 1] = collation->records_before[i] + bins->bins[i].items;
    return true;
}

size_t collation_part_count(const Collation *collation) {
    return collation->records.bins.count;
}

uint64_t collation_records_before(const Collation *collation, size_t part) {
    return collation->records_before[part];
}

static bool fail_as_one_name(const char *record, Error *error) {
    return FAIL(error, "over %d records are named %s, so their mates can't be told; give each read its own name",
                MAX_TEMPLATE_RECORDS, record_name(record));
}

static bool refuse_block(void *context, const char *items, size_t size, Error *error) {
    (void)size;
    const SortWork *work = context;
    char record[NAMED_RECORD_BYTES];
    unpack_record_part(&work->reference, work->baselines, items, ITEM_NAME, record);
    return fail_as_one_name(record, error);
}

static bool check_no_repeat(const Collation *collation, TemplateRecord *records, size_t count, Error *error) {
    const TemplateRecord *copies = collation->paths ? find_repeated_read(records, count) : NULL;
    return !copies ||
           FAIL(error,
                "the read %s comes twice with the same read group and bases, in %.250s and in %.250s; leave out the "
                "copy, or if they are different reads, give each file its own group with `samtools addreplacerg`",
                record_name(copies[0].record), collation->paths[file_of_record(&copies[0])],
                collation->paths[file_of_record(&copies[1])]);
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
static bool unpack_name(Workspace *workspace, Listing *listing, uint32_t first, uint32_t end, Error *error) {
    SortWork *work = &listing->work;
    Device *device = listing->device;
    if (!buffer_reserve(&workspace->items, work->starts[end] - work->starts[first] + PACK_SLACK, error) ||
        !buffer_reserve(&workspace->records, (end - first) * sizeof(TemplateRecord), error))
        return false;
    work->first = first;
    work->slice = (SliceRecords){workspace->items.data, work->starts + first};
    device->run(device, &CODE_FOR(device, sort_code)->unpack_and_mark, work, end - first);
    TemplateRecord *records = (TemplateRecord *)workspace->records.data;
    for (uint32_t i = 0; i < end - first; i++)
        records[i] = (TemplateRecord){.number = work->records[first + i].key.words[KEY_SERIAL],
                                      .record = slice_record(work->slice, i)};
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
    const Bin *bin = &collation->records.bins.bins[part];
    Workspace *workspace = &collation->workspaces[thread];
    PackedList *list = &workspace->list;
    records->size = 0;
    Listing listing = {collation->resources.cpu, record_bins_reading(&collation->records, ORDER_BY_TEMPLATE), NULL};
    if (bin->has_one_key && bin->items > MAX_TEMPLATE_RECORDS)
        return bin_visit(&collation->records.bins, bin, &list->stored, refuse_block, &listing.work, error);
    if (!buffer_reserve(records, bin->bytes + RECORD_SLACK, error) ||
        !packed_list_gather(list, &collation->records.bins, bin, bin + 1, error) ||
        !listing_start_on_host(&listing, list, error))
        return false;
    listing_queue_sorting(&listing, list);
    const KeyedItem *sorted = listing.work.records;
    for (uint32_t first = 0, end; first < list->count; first = end) {
        for (end = first + 1; end < list->count && sorted[end].key.words[0] == sorted[first].key.words[0];)
            end++;
        if (!unpack_name(workspace, &listing, first, end, error) ||
            !append_name(collation, workspace, end - first, records, error))
            return false;
    }
    return true;
}

const Collator COLLATOR = {collation_new,        collation_add,  collation_finish,
                           collation_part_count, collation_load, collation_free};
