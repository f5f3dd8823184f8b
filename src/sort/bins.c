#include "bins.h"

#include <isa-l/crc.h>
#include <stdlib.h>

#include "parallel.h"
#include "prefetch.h"

enum {
    MIN_TRAY_SIZE = 4096, /* a smaller block costs a model and a system call all the same */
    MIN_PILES = 4,        /* a split needs three: below, at and above a key */
    PILES_BEFORE_LARGER_TRAYS = 256,
};

int compare_keys(const void *first, const void *second) {
    const Key *a = first, *b = second;
    for (int i = 0; i < KEY_WORDS; i++)
        if (a->words[i] != b->words[i])
            return a->words[i] < b->words[i] ? -1 : 1;
    return 0;
}

static size_t clamp(size_t value, size_t low, size_t high) {
    return value > high ? high : value < low ? low : value;
}

bool piles_init(Piles *piles, const Table *table, const ItemKind *kind, const void *context, size_t wanted,
                size_t tray_memory, Error *error) {
    size_t tray_size = clamp(tray_memory / PILES_BEFORE_LARGER_TRAYS, MIN_TRAY_SIZE, kind->max_tray_size);
    /* An odd number of lines keeps the trays' openings out of each other's places in the cache. */
    tray_size = ((tray_size / CACHE_LINE - 1) | 1) * CACHE_LINE;
    size_t count = clamp(wanted, MIN_PILES, clamp(tray_memory / tray_size, MIN_PILES, kind->max_piles));
    *piles = (Piles){.table = table, .kind = kind, .context = context, .tray_size = tray_size};
    if (!(piles->piles = allocate_zeroed(count, sizeof(Pile), error)) ||
        !(piles->hands = allocate_zeroed((size_t)table->threads, sizeof(Hand), error)))
        return false;
    for (; piles->count < count; piles->count++)
        if (!(piles->piles[piles->count].chains = allocate_zeroed((size_t)table->threads, sizeof(Chain), error)))
            return false;
    for (Hand *hand = piles->hands; hand < piles->hands + table->threads; hand++)
        if (!(hand->trays = allocate_zeroed(count, sizeof(Tray), error)) ||
            !pages_reserve(&hand->contents, count * tray_size, error))
            return false;
    return true;
}

static void hand_free(Hand *hand) {
    free(hand->trays);
    pages_free(&hand->contents);
    buffer_free(&hand->large_tray);
    *hand = (Hand){0};
}

void piles_free(Piles *piles) {
    for (int thread = 0; piles->hands && thread < piles->table->threads; thread++)
        hand_free(&piles->hands[thread]);
    for (size_t i = 0; i < piles->count; i++)
        free(piles->piles[i].chains);
    free(piles->hands);
    free(piles->piles);
    *piles = (Piles){0};
}

static char *tray_contents(const Piles *piles, const Hand *hand, size_t pile) {
    return (char *)hand->contents.data + pile * piles->tray_size;
}

/* A block is a link, for records a model, the items, and slack for whoever reads them. */
static size_t opening_size(const Piles *piles) {
    return sizeof(Link) + (piles->kind->is_record ? sizeof(Model) : 0);
}

static uint32_t checksum_of(const char *block, Link link) {
    return crc32_gzip_refl(0, (const unsigned char *)block, link.stored_size);
}

/* Empties the tray. */
static bool shelve(Piles *piles, int thread, size_t pile, char *contents, Tray *tray, Error *error) {
    if (tray->filled == 0)
        return true;
    Chain *chain = &piles->piles[pile].chains[thread];
    Shelf *shelf = &piles->table->shelves[thread];
    memcpy(contents, &chain->last, sizeof(Link));
    chain->last = (Link){.stored_size = tray->filled + SQUEEZE_SLACK, .size = tray->size};
    chain->bytes += tray->size;
    chain->items += tray->items;
    *tray = (Tray){0};
    if (!shelf_put(shelf, contents, chain->last.stored_size, &chain->last.address, error))
        return false;
    if (shelf_is_on_disk(shelf, chain->last.address))
        chain->last.checksum = checksum_of(contents, chain->last);
    return true;
}

static void put_item(const Piles *piles, char *contents, Tray *tray, uint64_t word, const void *rest,
                     size_t rest_size) {
    char *end = contents + (tray->filled ? tray->filled : opening_size(piles));
    if (piles->kind->is_record) {
        Model *model = (Model *)(contents + sizeof(Link));
        if (tray->filled == 0)
            model_init(model, word, rest);
        end = squeeze(model, word, rest, end);
    } else {
        memcpy(end, &word, sizeof word);
        if (rest_size)
            memcpy(end + sizeof word, rest, rest_size);
        end += sizeof word + rest_size;
    }
    *tray = (Tray){(uint32_t)(end - contents), tray->size + (uint32_t)(sizeof word + rest_size), tray->items + 1};
}

bool piles_add(Piles *piles, int thread, size_t pile, uint64_t word, const void *rest, size_t rest_size, Error *error) {
    Hand *hand = &piles->hands[thread];
    Tray *tray = &hand->trays[pile];
    size_t room = squeezed_bound(rest_size) + SQUEEZE_SLACK;
    if (opening_size(piles) + room > piles->tray_size) {
        Tray large = {0};
        if (!buffer_reserve(&hand->large_tray, opening_size(piles) + room, error))
            return false;
        put_item(piles, hand->large_tray.data, &large, word, rest, rest_size);
        return shelve(piles, thread, pile, hand->large_tray.data, &large, error);
    }
    char *contents = tray_contents(piles, hand, pile);
    if (tray->filled + room > piles->tray_size && !shelve(piles, thread, pile, contents, tray, error))
        return false;
    put_item(piles, contents, tray, word, rest, rest_size);
    return true;
}

void piles_prefetch(const Piles *piles, int thread, size_t pile, size_t size) {
    const Hand *hand = &piles->hands[thread];
    const char *contents = tray_contents(piles, hand, pile);
    const char *end = contents + hand->trays[pile].filled;
    if (piles->kind->is_record) {
        prefetch_bytes(contents, opening_size(piles));
        prefetch_bytes(end, (size < piles->tray_size ? size / 2 : 0) + CACHE_LINE);
    } else {
        prefetch(end + size - 1);
        prefetch(end);
    }
}

static bool empty_hand(void *context, size_t hand, int thread, Error *error) {
    (void)thread;
    Piles *piles = context;
    Hand *own = &piles->hands[hand];
    for (size_t pile = 0; pile < piles->count; pile++)
        if (!shelve(piles, (int)hand, pile, tray_contents(piles, own, pile), &own->trays[pile], error))
            return false;
    hand_free(own);
    return true;
}

bool piles_end_dealing(Piles *piles, Error *error) {
    int threads = piles->table->threads;
    if (!parallel_for(threads, (size_t)threads, empty_hand, piles, error))
        return false;
    free(piles->hands);
    piles->hands = NULL;
    for (Pile *pile = piles->piles; pile < piles->piles + piles->count; pile++)
        for (const Chain *chain = pile->chains; chain < pile->chains + threads; chain++) {
            pile->bytes += chain->bytes;
            pile->items += chain->items;
        }
    return true;
}

void block_reader_free(BlockReader *reader) {
    buffer_free(&reader->stored);
    buffer_free(&reader->items);
}

static const char *items_of(const Piles *piles, const char *block, Link link, Buffer *items, Error *error) {
    if (!piles->kind->is_record)
        return block + sizeof link;
    if (!buffer_reserve(items, link.size + SQUEEZE_SLACK, error))
        return NULL;
    unsqueeze((const Model *)(block + sizeof link), block + opening_size(piles), items->data, link.size);
    return items->data;
}

bool chain_visit(const Piles *piles, const Pile *pile, int chain, BlockReader *reader, BlockVisitor *visit,
                 void *context, Error *error) {
    const Shelf *shelf = &piles->table->shelves[chain];
    for (Link link = pile->chains[chain].last; link.size;) {
        const char *block = shelf_get(shelf, link.address, link.stored_size, &reader->stored, error);
        if (!block)
            return false;
        prefetch_bytes(block, link.stored_size);
        if (shelf_is_on_disk(shelf, link.address) && checksum_of(block, link) != link.checksum)
            return FAIL(error, "the sort's temporary file came back damaged; name another --tmp-dir");
        const char *items = items_of(piles, block, link, &reader->items, error);
        if (!items || !visit(context, items, link.size, error))
            return false;
        memcpy(&link, block, sizeof link);
    }
    return true;
}

bool pile_visit(const Piles *piles, const Pile *pile, BlockReader *reader, BlockVisitor *visit, void *context,
                Error *error) {
    for (int chain = 0; chain < piles->table->threads; chain++)
        if (!chain_visit(piles, pile, chain, reader, visit, context, error))
            return false;
    return true;
}
