/* Splits heavy piles at keys that are sampled from them, so no input is too skewed for the memory bound. */
#include <stdlib.h>

#include "bins.h"
#include "parallel.h"

enum {
    SAMPLES_A_PILE = 32, /* new piles then rarely weigh twice their share */
    SPARE_FACTOR = 2,    /* so they are aimed at half the limit */
};

typedef struct {
    const Piles *from;
    const Pile *pile;
    Piles to;
    uint64_t stride; /* between the items that are sampled */
    Key *samples;    /* each chain has its stretch */
    Key *bounds;     /* the lowest key of each new pile but the first */
    size_t bound_count;
} Split;

/* One thread's way through one chain. */
typedef struct {
    Split *split;
    int chain;
    uint64_t seen;
    Key *sample;
} Walk;

static size_t samples_before(const Split *split, int chain) {
    size_t count = 0;
    for (int i = 0; i < chain; i++)
        count += (split->pile->chains[i].items + split->stride - 1) / split->stride;
    return count;
}

static bool sample_block(void *context, const char *items, size_t size, Error *error) {
    (void)error;
    Walk *walk = context;
    const Piles *from = walk->split->from;
    for (const char *item = items; item < items + size; item += from->kind->size(item))
        if (walk->seen++ % walk->split->stride == 0)
            *walk->sample++ = from->kind->key(from->context, item);
    return true;
}

static size_t pile_of(const Split *split, Key key) {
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

static bool deal_block(void *context, const char *items, size_t size, Error *error) {
    const Walk *walk = context;
    Piles *to = &walk->split->to;
    for (const char *item = items, *next; item < items + size; item = next) {
        next = item + to->kind->size(item);
        const char *rest = item + sizeof(uint64_t);
        if (!piles_add(to, walk->chain, pile_of(walk->split, to->kind->key(to->context, item)), item_word(item), rest,
                       (size_t)(next - rest), error))
            return false;
    }
    return true;
}

/* Samples the chain, or deals it once there are bounds. */
static bool walk_chain(void *context, size_t chain, int thread, Error *error) {
    (void)thread;
    Split *split = context;
    Walk walk = {split, (int)chain, 0, split->samples + samples_before(split, (int)chain)};
    BlockReader reader = {0};
    bool done = chain_visit(split->from, split->pile, walk.chain, &reader,
                            split->bound_count ? deal_block : sample_block, &walk, error);
    block_reader_free(&reader);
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

/* A key that fills a whole share gets a pile to itself. So each new pile is smaller than the old, or has one key. */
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
        split->to.piles[i].has_one_key = compare_keys(&next, &split->bounds[i]) == 0;
    }
}

static bool deal_again(Split *split, uint64_t max_weight, Error *error) {
    const Piles *from = split->from;
    int threads = from->table->threads;
    size_t wanted = SPARE_FACTOR * pile_weight(from, split->pile) / max_weight + 1;
    if (!piles_init(&split->to, from->table, from->kind, from->context, wanted, from->table->thread_memory, error))
        return false;
    split->stride = split->pile->items / (split->to.count * SAMPLES_A_PILE) + 1;
    size_t sample_count = samples_before(split, threads);
    if (!(split->samples = allocate_zeroed(sample_count, sizeof(Key), error)) ||
        !(split->bounds = allocate_zeroed(split->to.count, sizeof(Key), error)) ||
        !parallel_for(threads, (size_t)threads, walk_chain, split, error))
        return false;
    choose_bounds(split, sample_count);
    return parallel_for(threads, (size_t)threads, walk_chain, split, error) && piles_end_dealing(&split->to, error);
}

/* Moves the piles that aren't empty to `light`, split as far as they need. */
static bool move_piles(Piles *from, uint64_t max_weight, Buffer *light, Error *error) {
    for (Pile *pile = from->piles; pile < from->piles + from->count; pile++) {
        if (pile_weight(from, pile) > max_weight && !pile->has_one_key) {
            Split split = {.from = from, .pile = pile};
            bool done = deal_again(&split, max_weight, error);
            free(split.samples);
            free(split.bounds);
            done = done && move_piles(&split.to, max_weight, light, error);
            piles_free(&split.to);
            if (!done)
                return false;
        } else if (pile->items) {
            if (!buffer_append(light, pile, sizeof *pile, error))
                return false;
            pile->chains = NULL;
        }
    }
    return true;
}

bool piles_split(Piles *piles, uint64_t max_weight, Error *error) {
    Buffer light = {0};
    bool done = move_piles(piles, max_weight, &light, error);
    Piles old = *piles;
    piles->piles = (Pile *)light.data;
    piles->count = light.size / sizeof(Pile);
    piles_free(&old);
    return done;
}
