/* Splits large bins at keys that are sampled from them, so no input is too skewed for the memory bound. */
#include <stdlib.h>

#include "bins.h"
#include "support/parallel.h"

enum {
    SAMPLES_PER_BIN = 32, /* new bins then rarely get twice their share */
    SPARE_FACTOR = 2,     /* so they are aimed at half the limit */
};

typedef struct {
    const Bins *from;
    const Bin *bin;
    Bins to;
    uint64_t stride; /* between the items that are sampled */
    Key *samples;    /* each list has its stretch */
    Key *bounds;     /* the lowest key of each new bin but the first */
    size_t bound_count;
} Split;

/* One thread's way through one list. */
typedef struct {
    Split *split;
    int list;
    uint64_t seen;
    Key *sample;
} ListScan;

static size_t samples_before(const Split *split, int list) {
    size_t count = 0;
    for (int i = 0; i < list; i++)
        count += (split->bin->lists[i].items + split->stride - 1) / split->stride;
    return count;
}

static bool sample_block(void *context, const char *items, size_t size, Error *error) {
    (void)error;
    ListScan *scan = context;
    const Bins *from = scan->split->from;
    for (const char *item = items; item < items + size;) {
        ItemFacts facts = from->kind->describe(from->context, item);
        if (scan->seen++ % scan->split->stride == 0)
            *scan->sample++ = facts.key;
        item += facts.size;
    }
    return true;
}

static size_t bin_of(const Split *split, Key key) {
    size_t low = 0, high = split->bound_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_keys(&split->bounds[middle], &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool distribute_block(void *context, const char *items, size_t size, Error *error) {
    const ListScan *scan = context;
    Bins *to = &scan->split->to;
    for (const char *item = items; item < items + size;) {
        ItemFacts facts = to->kind->describe(to->context, item);
        if (!bins_add(to, scan->list, bin_of(scan->split, facts.key), item, facts.size, facts.full_size, error))
            return false;
        item += facts.size;
    }
    return true;
}

/* Samples the list, or distributes its items once there are bounds. */
static bool scan_list(void *context, size_t list, int thread, Error *error) {
    (void)thread;
    Split *split = context;
    ListScan scan = {split, (int)list, 0, split->samples + samples_before(split, (int)list)};
    Buffer stored = {0};
    bool done = block_list_visit(split->from, split->bin, scan.list, &stored,
                                 split->bound_count ? distribute_block : sample_block, &scan, error);
    buffer_free(&stored);
    return done;
}

static Key next_key(Key key) {
    for (int i = KEY_WORDS - 1; i >= 0 && ++key.words[i] == 0; i--) {
    }
    return key;
}

static void add_bound(Split *split, Key key) {
    if (split->bound_count + 1 < split->to.count &&
        (split->bound_count == 0 || compare_keys(&split->bounds[split->bound_count - 1], &key) < 0))
        split->bounds[split->bound_count++] = key;
}

/* A key that fills a whole share gets a bin to itself. So each new bin is smaller than the old, or has one key. */
static void choose_bounds(Split *split, size_t sample_count) {
    qsort(split->samples, sample_count, sizeof(Key), compare_keys);
    Key previous = split->samples[0];
    for (size_t i = 1; i < split->to.count; i++) {
        Key key = split->samples[i * sample_count / split->to.count];
        add_bound(split, key);
        if (compare_keys(&key, &previous) == 0)
            add_bound(split, next_key(key));
        previous = key;
    }
    for (size_t i = 1; i < split->bound_count; i++) {
        Key next = next_key(split->bounds[i - 1]);
        split->to.bins[i].has_one_key = compare_keys(&next, &split->bounds[i]) == 0;
    }
}

static bool redistribute(Split *split, uint64_t max_memory, Error *error) {
    const Bins *from = split->from;
    int threads = from->resources->threads;
    size_t wanted = SPARE_FACTOR * bin_memory(from, split->bin) / max_memory + 1;
    if (!bins_init(&split->to, from->resources, from->kind, from->context, wanted, from->resources->thread_memory,
                   error))
        return false;
    split->stride = split->bin->items / (split->to.count * SAMPLES_PER_BIN) + 1;
    size_t sample_count = samples_before(split, threads);
    if (!(split->samples = allocate_zeroed(sample_count, sizeof(Key), error)) ||
        !(split->bounds = allocate_zeroed(split->to.count, sizeof(Key), error)) ||
        !parallel_for(threads, (size_t)threads, scan_list, split, error))
        return false;
    choose_bounds(split, sample_count);
    return parallel_for(threads, (size_t)threads, scan_list, split, error) && bins_flush(&split->to, error);
}

/* Moves the bins that aren't empty to `small`, split as far as they need. */
static bool move_bins(Bins *from, uint64_t max_memory, Buffer *small, Error *error) {
    for (Bin *bin = from->bins; bin < from->bins + from->count; bin++) {
        if (bin_memory(from, bin) > max_memory && !bin->has_one_key) {
            Split split = {.from = from, .bin = bin};
            bool done = redistribute(&split, max_memory, error);
            free(split.samples);
            free(split.bounds);
            done = done && move_bins(&split.to, max_memory, small, error);
            bins_free(&split.to);
            if (!done)
                return false;
        } else if (bin->items) {
            if (!buffer_append(small, bin, sizeof *bin, error))
                return false;
            bin->lists = NULL;
        }
    }
    return true;
}

bool bins_split(Bins *bins, uint64_t max_memory, Error *error) {
    Buffer small = {0};
    bool done = move_bins(bins, max_memory, &small, error);
    Bins old = *bins;
    bins->bins = (Bin *)small.data;
    bins->count = small.size / sizeof(Bin);
    bins_free(&old);
    return done;
}
