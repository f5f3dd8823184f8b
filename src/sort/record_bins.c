#include "record_bins.h"

#include <stdlib.h>

enum {
    /* Records that are packed under one baseline. Those of a 30x genome then take 2 MB, and so stay in the cache. When
     * all are used, each thread keeps its last. */
    RECORDS_A_BASELINE = 1 << 16,
    MAX_BASELINES = UINT16_MAX + 1,
    PREFETCHED_ITEMS = 16,
};

/* One thread's. */
struct Packer {
    PackState state;
    uint16_t baseline_number;
    int64_t records_left; /* for that baseline */
    uint32_t longest_read;
    Buffer scratch, items;      /* for packing on the host */
    char apart[2 * CACHE_LINE]; /* from the next thread's */
};

SortWork record_bins_reading(const RecordBins *bins, RecordOrder order) {
    return (SortWork){
        .reference = bins->work.reference, .baselines = (const Baseline *)bins->baselines.data, .order = order};
}

/* A template's records share a key, so that no split parts them. */
static ItemFacts describe_item(const void *context, const char *item) {
    const RecordBins *bins = context;
    SortWork work = record_bins_reading(bins, bins->work.order);
    char record[NAMED_RECORD_BYTES];
    uint64_t serial = unpack_record_part(&work.reference, work.baselines, item, ITEM_NAME, record);
    return (ItemFacts){record_key(&work.reference, work.order, record, work.order == ORDER_BY_PLACE ? serial : 0),
                       packed_size(item, record_size(record)), record_size(record)};
}

/* A block is what one read from disk brings. */
static const ItemKind RECORD_ITEMS = {.describe = describe_item,
                                      .overhead = LISTED_RECORD_BYTES,
                                      .max_bins = MAX_RECORD_BINS,
                                      .max_block_size = 16 << 10};

/* The first baseline is all zeros, as a thread's own is until it gets another. */
bool record_bins_init(RecordBins *bins, const SortResources *resources, RecordOrder order, const Reference *reference,
                      size_t wanted, size_t block_memory, Error *error) {
    *bins = (RecordBins){.work.order = order, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!bins_init(&bins->bins, resources, &RECORD_ITEMS, bins, wanted, block_memory, error) ||
        !buffer_append(&bins->baselines, &(Baseline){0}, sizeof(Baseline), error) ||
        !(bins->packers = allocate_zeroed((size_t)resources->threads, sizeof(Packer), error)))
        return false;
    bins->threads = resources->threads;
    bins->work.reference = reference ? *reference : (Reference){0};
    bins->work.bin_count = (uint32_t)bins->bins.count;
    bins->work.keys_per_bin = 2 * (uint64_t)bins->work.reference.length / (bins->bins.count - 1) + 1;
    return true;
}

void record_bins_free(RecordBins *bins) {
    bins_free(&bins->bins);
    for (int i = 0; i < bins->threads; i++) {
        buffer_free(&bins->packers[i].scratch);
        buffer_free(&bins->packers[i].items);
    }
    free(bins->packers);
    buffer_free(&bins->baselines);
}

/* When a new baseline is due, gives the packer a place for it. */
static bool claim_baseline(RecordBins *bins, Packer *packer, bool *is_new, Error *error) {
    *is_new = false;
    if (packer->records_left > 0)
        return true;
    pthread_mutex_lock(&bins->lock);
    size_t count = bins->baselines.size / sizeof(Baseline);
    *is_new = count < MAX_BASELINES;
    bool done = !*is_new || buffer_append(&bins->baselines, &(Baseline){0}, sizeof(Baseline), error);
    pthread_mutex_unlock(&bins->lock);
    packer->baseline_number = *is_new ? (uint16_t)count : packer->baseline_number;
    packer->records_left = RECORDS_A_BASELINE;
    return done;
}

/* The work has its reads and its memory. Leaves the packer with the state that the stages end in. */
static bool run_stages(RecordBins *bins, Packer *packer, Device *device, PackWork *work, PackState *pinned,
                       Error *error) {
    const SortCode *code = CODE_FOR(device, sort_code);
    bool is_new = false;
    if (!claim_baseline(bins, packer, &is_new, error))
        return false;
    work->baseline_number = packer->baseline_number;
    *pinned = (PackState){.baseline = packer->state.baseline};
    device->copy(device, work->state, pinned, sizeof *pinned);
    if (is_new)
        device->run(device, &code->renew_baseline, work, 1);
    device->run(device, &code->pack_records, work, work->reads.count);
    device->copy(device, pinned, work->state, sizeof *pinned);
    if (!device->wait(device, error))
        return false;
    packer->state = *pinned;
    if (is_new) {
        pthread_mutex_lock(&bins->lock);
        ((Baseline *)bins->baselines.data)[packer->baseline_number] = packer->state.baseline;
        pthread_mutex_unlock(&bins->lock);
    }
    return true;
}

static const ItemLabel *label_at(const char *items, size_t offset) {
    return (const ItemLabel *)(items + offset);
}

static bool file_items(RecordBins *bins, int thread, const char *items, Error *error) {
    Packer *packer = &bins->packers[thread];
    size_t size = packer->state.item_bytes, ahead = 0;
    for (size_t at = 0; at < size; at += labelled_size(label_at(items, at))) {
        for (int i = at == 0 ? PREFETCHED_ITEMS : 1; i > 0 && ahead < size; i--) {
            prefetch_bytes(items + ahead + 16 * CACHE_LINE, 2 * CACHE_LINE);
            bins_prefetch(&bins->bins, thread, label_at(items, ahead)->bin, label_at(items, ahead)->size);
            ahead += labelled_size(label_at(items, ahead));
        }
        const ItemLabel *label = label_at(items, at);
        if (!bins_add(&bins->bins, thread, label->bin, label + 1, label->size, label->record_size, error))
            return false;
        packer->longest_read = (uint32_t)max_int64(packer->longest_read, label->read_length);
        packer->records_left--;
    }
    return true;
}

bool record_bins_add(RecordBins *bins, int thread, ReadRecords reads, uint64_t first_read, Error *error) {
    Packer *packer = &bins->packers[thread];
    size_t room = pack_scratch_bytes(1, reads.size); /* even the smallest record's item and label take less */
    if (!buffer_reserve(&packer->scratch, room, error) || !buffer_reserve(&packer->items, room, error))
        return false;
    PackState states[2];
    PackWork work = bins->work;
    work.reads = reads;
    work.first_read = first_read;
    work.state = &states[0];
    work.scratch = packer->scratch.data;
    work.shares_scratch = true;
    work.items = packer->items.data;
    work.item_room = room;
    return run_stages(bins, packer, bins->bins.resources->cpu, &work, &states[1], error) &&
           file_items(bins, thread, work.items, error);
}

bool record_bins_add_piece(RecordBins *bins, int thread, CardPiece *piece, uint64_t first_read, bool *fits,
                           Error *error) {
    Packer *packer = &bins->packers[thread];
    Device *device = piece->device;
    PackWork work = bins->work;
    work.reference = piece->reference;
    work.reads = piece->records;
    work.first_read = first_read;
    TAKE_LASTING(&piece->spare, work.state, 1);
    TAKE_LASTING(&piece->spare, work.scratch, pack_scratch_bytes(work.reads.count, work.reads.size));
    PackState *pinned = arena_take(&piece->pinned, sizeof *pinned, true);
    work.item_room = min_size(arena_room(&piece->spare), arena_room(&piece->pinned));
    work.items = arena_take(&piece->spare, work.item_room, true);
    char *items = arena_take(&piece->pinned, work.item_room, true);
    *fits = work.items && items;
    if (*fits && !run_stages(bins, packer, device, &work, pinned, error))
        return false;
    if (!(*fits = *fits && packer->state.item_bytes <= work.item_room))
        return true;
    device->copy(device, items, work.items, packer->state.item_bytes);
    return device->wait(device, error) && file_items(bins, thread, items, error);
}

uint32_t record_bins_longest_read(const RecordBins *bins) {
    uint32_t longest = 0;
    for (int i = 0; i < bins->threads; i++)
        longest = (uint32_t)max_int64(longest, bins->packers[i].longest_read);
    return longest;
}
