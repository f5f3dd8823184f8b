#include "sort/sort.h"

#include <stdlib.h>

#include "intake.h"
#include "part_reader.h"
#include "support/log.h"

enum {
    MIN_THREAD_MEMORY = 256 << 10,
    AMPLE_THREAD_MEMORY = 256 << 20, /* enough to sort a human genome at 30x without splitting a bin */
    /* Small bins are joined into a part, since the output has more to do where two parts meet. Parts shrink towards the
     * end, so that the threads finish together. The least still fills many BGZF blocks. */
    MIN_JOINED_MEMORY = 8 << 20,
    MAX_JOINED_MEMORY = 64 << 20,
    PARTS_LEFT_A_THREAD = 3,
    MIN_BIN_BASES = 256,
};

/* One thread's working memory. */
typedef struct {
    Intake intake;
    PartReader reader;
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
    RecordBins records;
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
    if (!record_bins_init(&sort->records, &sort->resources, ORDER_BY_PLACE, reference,
                          (size_t)reference->length / MIN_BIN_BASES, 3 * quarter, error) ||
        (options->mark_duplicates &&
         !(sort->marker = marker_new(&sort->resources, reference, header, options, quarter, error))))
        return false;
    EndRules rules = {options->bisulfite, options->umis.are_compared, options->has_short_molecules};
    for (int i = 0; i < threads; i++)
        sort->workspaces[i].intake = (Intake){&sort->records, sort->marker, &sort->options.umis, rules, i, {0}};
    return true;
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
    record_bins_free(&sort->records);
    for (int i = 0; sort->workspaces && i < sort->resources.threads; i++) {
        intake_free(&sort->workspaces[i].intake);
        part_reader_free(&sort->workspaces[i].reader);
    }
    sort_resources_free(&sort->resources);
    free(sort->workspaces);
    buffer_free(&sort->parts);
    free(sort);
}

bool sort_add(RecordSort *sort, int thread, const char *records, size_t size, uint64_t *next_read, Error *error) {
    return intake_add(&sort->workspaces[thread].intake, records, size, next_read, error);
}

bool sort_add_piece(RecordSort *sort, int thread, const CardPiece *piece, uint64_t *next_read, Error *error) {
    return intake_add_piece(&sort->workspaces[thread].intake, piece, next_read, error);
}

/* Of a part that starts where so much is left. */
static uint64_t joined_limit(const RecordSort *sort, uint64_t left) {
    int64_t share = (int64_t)left / ((int64_t)sort->resources.threads * PARTS_LEFT_A_THREAD);
    return (uint64_t)min_int64(min_int64(max_int64(share, MIN_JOINED_MEMORY), MAX_JOINED_MEMORY),
                               (int64_t)sort->max_memory);
}

static bool join_bins(RecordSort *sort, Error *error) {
    const Bins *bins = &sort->records.bins;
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
    return bins_flush(&sort->records.bins, error) && (!sort->marker || marker_finish(sort->marker, error)) &&
           bins_split(&sort->records.bins, sort->max_memory, error) && join_bins(sort, error);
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
    return record_bins_longest_read(&sort->records);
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
    from.first = sort->records.bins.bins + starts[0].bin;
    from.end = sort->records.bins.bins + starts[1].bin;
    from.reader = &sort->workspaces[part->thread].reader;
    return read_part(&from, plan, part, error);
}

/* False when the card can't hold or run all that the pass needs, which then stays on the host. */
static bool stock_card(SortCard *card, const PassPlan *plan, PartBins *common, size_t mark_bytes) {
    Shelf *shelf = &card->shelf;
    sort_card_clear_shelf(card);
    common->card_baselines = shelf_copy(shelf, common->bins->baselines.data, common->bins->baselines.size);
    if (common->marks)
        common->card_marks = shelf_copy(shelf, common->marks, mark_bytes);
    for (const PartConsumer *consumer = plan->consumers; consumer < plan->consumers + plan->consumer_count; consumer++)
        if (consumer->stock_card)
            consumer->stock_card(consumer->context, shelf);
    Error problem;
    bool is_stocked = shelf->device->wait(shelf->device, &problem) &&
                      (!shelf->arena.exhausted || FAIL(&problem, "the GPU has no room for the sort's tables"));
    if (!is_stocked)
        log_warning("%s; the records are sorted on the CPU", problem.message);
    return is_stocked;
}

static bool make_pass(RecordSort *sort, RecordOrder order, const PartConsumer *consumers, int consumer_count,
                      const char *activity, Error *error) {
    size_t mark_bytes = 0;
    const uint64_t *marks = sort->marker ? marker_start_pass(sort->marker, &mark_bytes) : NULL;
    PartSupply supply = {sort, {.bins = &sort->records, .marker = sort->marker, .order = order, .marks = marks}};
    PassPlan plan = {supply_part,    &supply, sort_part_count(sort), sort->resources.threads, consumers,
                     consumer_count, activity};
    if (sort->options.card && stock_card(sort->options.card, &plan, &supply.common, mark_bytes))
        supply.common.card = sort->options.card;
    bool done = run_pass(&plan, error);
    if (sort->marker)
        marker_end_pass(sort->marker);
    return done;
}

bool sort_pass(RecordSort *sort, const PartConsumer *consumers, int consumer_count, const char *activity,
               Error *error) {
    return make_pass(sort, ORDER_BY_PLACE, consumers, consumer_count, activity, error);
}

bool sort_scan(RecordSort *sort, const PartConsumer *consumer, const char *activity, Error *error) {
    return make_pass(sort, ORDER_ANY, consumer, 1, activity, error);
}
