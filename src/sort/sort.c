#include "sort/sort.h"

#include <stdlib.h>

#include "marker.h"
#include "part_reader.h"
#include "support/prefetch.h"

enum {
    MIN_THREAD_MEMORY = 256 << 10,
    AMPLE_THREAD_MEMORY = 256 << 20, /* enough to sort a human genome at 30x without splitting a bin */
    /* Small bins are joined into a part, since the output has more to do where two parts meet. Parts shrink towards the
     * end, so that the threads finish together. The least still fills many BGZF blocks. */
    MIN_JOINED_MEMORY = 8 << 20,
    MAX_JOINED_MEMORY = 64 << 20,
    PARTS_LEFT_A_THREAD = 3,
    MIN_BIN_BASES = 256,
    PREFETCHED_RECORDS = 16,
};

static Key item_key(const void *reference, const char *item) {
    return record_key(reference, ORDER_BY_PLACE, item + sizeof(uint64_t), item_word(item));
}

/* An item is a record's serial number and the record. With 4,096 bins, those of a human genome at 30x take about 75 MB.
 * A block is what one read from disk brings. */
static const ItemKind RECORD_ITEMS = {.size = record_item_size,
                                      .key = item_key,
                                      .is_record = true,
                                      .overhead = LISTED_RECORD_BYTES,
                                      .max_bins = 4096,
                                      .max_block_size = 16 << 10};

/* One thread's working memory. */
typedef struct {
    Buffer last_record; /* of a call to sort_add, with slack */
    Buffer tagged;      /* that call's records, when the sort adds tags */
    PartReader reader;
    uint32_t longest_read;
    char apart[2 * CACHE_LINE]; /* from the next thread's */
} Workspace;

typedef struct {
    size_t bin;
    uint64_t record;
} PartStart;

struct RecordSort {
    const Reference *reference;
    SortOptions options;
    SortResources resources;
    Bins bins;
    uint64_t keys_per_bin; /* until the bins are split */
    uint64_t max_memory;
    Marker *marker; /* or NULL */
    Buffer parts;   /* of PartStart: one for each, and then the end */
    Workspace *workspaces;
};

/* Half of a small bound goes to the threads' work, and an eighth of a large one. The rest holds blocks. */
static bool share_memory(RecordSort *sort, const SortOptions *options, int threads, Error *error) {
    int64_t share = (int64_t)((options->memory - options->memory / END_FILTER_DIVISOR) / (size_t)threads);
    int64_t working = max_int64(min_int64(share / 2, max_int64(share / 8, AMPLE_THREAD_MEMORY)), MIN_THREAD_MEMORY);
    return sort_resources_init(&sort->resources, threads, (size_t)working, (size_t)max_int64(share - working, 0),
                               options->folder, error);
}

static bool start(RecordSort *sort, const SortOptions *options, const char *header, int threads, Error *error) {
    const Reference *reference = sort->reference;
    if (!share_memory(sort, options, threads, error) ||
        !(sort->workspaces = allocate_zeroed((size_t)threads, sizeof(Workspace), error)))
        return false;
    size_t quarter = sort->resources.thread_memory / 4;
    if (!bins_init(&sort->bins, &sort->resources, &RECORD_ITEMS, reference, (size_t)reference->length / MIN_BIN_BASES,
                   3 * quarter, error))
        return false;
    /* The last bin is for the records with no place. */
    sort->keys_per_bin = 2 * (uint64_t)reference->length / (sort->bins.count - 1) + 1;
    return !options->mark_duplicates ||
           (sort->marker = marker_new(&sort->resources, reference, header, options, quarter, error));
}

RecordSort *sort_new(const SortOptions *options, const Reference *reference, const char *header, int threads,
                     int reserved, Error *error) {
    RecordSort *sort = allocate_zeroed(1, sizeof *sort, error);
    if (!sort)
        return NULL;
    sort->reference = reference;
    sort->options = *options;
    if (!start(sort, options, header, threads, error)) {
        sort_free(sort);
        return NULL;
    }
    sort->max_memory = sort->resources.thread_memory / (size_t)(1 + reserved);
    return sort;
}

void sort_free(RecordSort *sort) {
    if (!sort)
        return;
    marker_free(sort->marker);
    bins_free(&sort->bins);
    for (int i = 0; sort->workspaces && i < sort->resources.threads; i++) {
        buffer_free(&sort->workspaces[i].last_record);
        buffer_free(&sort->workspaces[i].tagged);
        part_reader_free(&sort->workspaces[i].reader);
    }
    sort_resources_free(&sort->resources);
    free(sort->workspaces);
    buffer_free(&sort->parts);
    free(sort);
}

static size_t first_bin(const RecordSort *sort, const char *record) {
    return record_core(record).place.contig < 0 ? sort->bins.count - 1
                                                : position_key(sort->reference, record) / sort->keys_per_bin;
}

static const char *copy_with_slack(Buffer *copy, const char *record, Error *error) {
    _Static_assert(PACK_SLACK <= sizeof(BamCore), "any record but the last is followed by enough");
    return buffer_reserve(copy, record_size(record) + PACK_SLACK, error)
               ? memcpy(copy->data, record, record_size(record))
               : NULL;
}

static bool adds_tags(const SortOptions *options) {
    return options->umis.are_compared || options->umis.are_in_names;
}

static bool take_template(RecordSort *sort, int thread, const Template *template, uint64_t first_read, Error *error) {
    const UmiOptions *umis = &sort->options.umis;
    UmiText umi;
    char molecule[MOLECULE_TAG_SIZE] = "";
    bool needs_umi = umis->are_in_names || (umis->are_compared && record_is_primary(template->start));
    if ((needs_umi && !template_umi(template, umis->are_in_names, &umi, error)) ||
        (sort->marker && !marker_add(sort->marker, thread, template, first_read, &umi, molecule, error)))
        return false;
    TemplateTags tags = {umis->are_in_names ? umi.letters : NULL, *molecule ? molecule : NULL};
    return !adds_tags(&sort->options) || append_tagged(template, tags, &sort->workspaces[thread].tagged, error);
}

/* What needs both mates is done here, as they never meet again. */
static bool take_templates(RecordSort *sort, int thread, const char *records, size_t size, uint64_t read,
                           Error *error) {
    sort->workspaces[thread].tagged.size = 0;
    for (Template template = {.end = records}; template.end < records + size; read += template.reads[1] ? 2 : 1) {
        template = template_at(template.end, records + size);
        if (!take_template(sort, thread, &template, read, error))
            return false;
    }
    return !sort->marker || marker_flush(sort->marker, thread, error);
}

static bool distribute(RecordSort *sort, int thread, const char *records, size_t size, uint64_t *next_read,
                       Error *error) {
    const char *end = records + size, *ahead = records;
    size_t bins[PREFETCHED_RECORDS] = {0}, listed = 0, added = 0; /* a ring */
    uint64_t serial = 0;
    Workspace *workspace = &sort->workspaces[thread];
    for (const char *record = records; record < end; record += record_size(record), added++) {
        for (; listed < added + PREFETCHED_RECORDS && ahead < end; ahead += record_size(ahead), listed++) {
            size_t bin = bins[listed % PREFETCHED_RECORDS] = first_bin(sort, ahead);
            bins_prefetch(&sort->bins, thread, bin, record_size(ahead));
            pack_prefetch(sort->reference, ahead);
        }
        workspace->longest_read = (uint32_t)max_int64(workspace->longest_read, record_core(record).length);
        serial = record_is_primary(record) ? (*next_read)++ << SERIAL_READ_SHIFT : serial + 1;
        const char *readable =
            record + record_size(record) < end ? record : copy_with_slack(&workspace->last_record, record, error);
        if (!readable || !bins_add(&sort->bins, thread, bins[added % PREFETCHED_RECORDS], serial, readable,
                                   record_size(record), error))
            return false;
    }
    return true;
}

bool sort_add(RecordSort *sort, int thread, const char *records, size_t size, uint64_t *next_read, Error *error) {
    const Buffer *tagged = &sort->workspaces[thread].tagged;
    if ((sort->marker || adds_tags(&sort->options)) && !take_templates(sort, thread, records, size, *next_read, error))
        return false;
    return tagged->size > 0 ? distribute(sort, thread, tagged->data, tagged->size, next_read, error)
                            : distribute(sort, thread, records, size, next_read, error);
}

/* Of a part that starts where so much is left. */
static uint64_t joined_limit(const RecordSort *sort, uint64_t left) {
    int64_t share = (int64_t)left / ((int64_t)sort->resources.threads * PARTS_LEFT_A_THREAD);
    return (uint64_t)min_int64(min_int64(max_int64(share, MIN_JOINED_MEMORY), MAX_JOINED_MEMORY),
                               (int64_t)sort->max_memory);
}

static bool join_bins(RecordSort *sort, Error *error) {
    const Bins *bins = &sort->bins;
    uint64_t left = 0, limit = 0, joined = 0;
    for (size_t bin = 0; bin < bins->count; bin++)
        left += bin_memory(bins, &bins->bins[bin]);
    PartStart next = {0};
    for (; next.bin < bins->count; next.record += bins->bins[next.bin++].items) {
        uint64_t memory = bin_memory(bins, &bins->bins[next.bin]);
        joined += memory;
        left -= memory;
        if (joined <= limit)
            continue;
        joined = memory;
        limit = joined_limit(sort, left + memory);
        if (!buffer_append(&sort->parts, &next, sizeof next, error))
            return false;
    }
    return buffer_append(&sort->parts, &next, sizeof next, error);
}

bool sort_finish(RecordSort *sort, Error *error) {
    return bins_flush(&sort->bins, error) && (!sort->marker || marker_finish(sort->marker, error)) &&
           bins_split(&sort->bins, sort->max_memory, error) && join_bins(sort, error);
}

size_t sort_part_count(const RecordSort *sort) {
    return sort->parts.size / sizeof(PartStart) - 1;
}

uint64_t sort_spilled_bytes(const RecordSort *sort) {
    uint64_t bytes = 0;
    for (int i = 0; i < sort->resources.threads; i++)
        bytes += spill_bytes_on_disk(&sort->resources.spills[i]);
    return bytes;
}

uint32_t sort_longest_read(const RecordSort *sort) {
    uint32_t longest = 0;
    for (int i = 0; i < sort->resources.threads; i++)
        longest = (uint32_t)max_int64(longest, sort->workspaces[i].longest_read);
    return longest;
}

const DuplicateCounts *sort_duplicate_counts(const RecordSort *sort) {
    return sort->marker ? marker_counts(sort->marker) : NULL;
}

/* What the parts of one pass share. */
typedef struct {
    RecordSort *sort;
    PartBins common;
} PartSupply;

/* Also numbers the part's records. */
static bool supply_part(void *context, const PassPlan *plan, SortedPart *part, Error *error) {
    const PartSupply *supply = context;
    RecordSort *sort = supply->sort;
    const PartStart *starts = (const PartStart *)sort->parts.data + part->number;
    part->first_record = starts[0].record;
    part->end_record = starts[1].record;
    PartBins from = supply->common;
    from.first = sort->bins.bins + starts[0].bin;
    from.end = sort->bins.bins + starts[1].bin;
    from.reader = &sort->workspaces[part->thread].reader;
    return read_part(&from, plan, part, error);
}

/* False when the card can't hold or run all that the pass needs, which then stays on the host. */
static bool stock_card(SortCard *card, const PassPlan *plan, PartBins *common, size_t mark_bytes) {
    Shelf *shelf = &card->shelf;
    sort_card_clear_shelf(card);
    if (common->marks)
        common->card_marks = shelf_copy(shelf, common->marks, mark_bytes);
    for (const PartConsumer *consumer = plan->consumers; consumer < plan->consumers + plan->consumer_count; consumer++)
        if (consumer->stock_card)
            consumer->stock_card(consumer->context, shelf);
    Error ignored;
    return shelf->device->wait(shelf->device, &ignored) && !shelf->arena.exhausted;
}

static bool make_pass(RecordSort *sort, RecordOrder order, const PartConsumer *consumers, int consumer_count,
                      const char *activity, Error *error) {
    size_t mark_bytes = 0;
    const uint64_t *marks = sort->marker ? marker_start_pass(sort->marker, &mark_bytes) : NULL;
    PartSupply supply = {sort, {.bins = &sort->bins, .marker = sort->marker, .order = order, .marks = marks}};
    PassPlan plan = {supply_part,    &supply, sort_part_count(sort), sort->resources.threads, consumers,
                     consumer_count, activity};
    if (sort->options.card && stock_card(sort->options.card, &plan, &supply.common, mark_bytes))
        supply.common.card = sort->options.card;
    return run_pass(&plan, error);
}

bool sort_pass(RecordSort *sort, const PartConsumer *consumers, int consumer_count, const char *activity,
               Error *error) {
    return make_pass(sort, ORDER_BY_PLACE, consumers, consumer_count, activity, error);
}

bool sort_scan(RecordSort *sort, const PartConsumer *consumer, const char *activity, Error *error) {
    return make_pass(sort, ORDER_ANY, consumer, 1, activity, error);
}
