#include "piles.h"

#include <lz4.h>
#include <stdlib.h>

#include "core/portable.h"
#include "parallel.h"
#include "prefetch.h"

enum {
    MIN_TRAY_SIZE = 4096, /* a smaller block hardly compresses, and costs a system call all the same */
    MIN_PILES = 4,        /* a split needs three: below, at and above a key */
    PILES_BEFORE_LARGER_TRAYS = 256,
    LZ4_ACCELERATION = 3, /* on BAM records, 40% faster than its default and 4% larger */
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
    buffer_free(&hand->block);
    buffer_free(&hand->large_item);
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

static bool shelve(Piles *piles, int thread, size_t pile, const char *items, Tray tray, Error *error) {
    Chain *chain = &piles->piles[pile].chains[thread];
    Buffer *block = &piles->hands[thread].block;
    int size = (int)tray.size, room = LZ4_compressBound(size);
    if (!buffer_reserve(block, sizeof(Link) + (size_t)room, error))
        return false;
    memcpy(block->data, &chain->last, sizeof(Link));
    if (piles->kind->compressed)
        size = LZ4_compress_fast(items, block->data + sizeof(Link), size, room, LZ4_ACCELERATION);
    else
        memcpy(block->data + sizeof(Link), items, tray.size);
    chain->last = (Link){.stored_size = (uint32_t)(sizeof(Link) + (size_t)size), .size = tray.size};
    chain->bytes += tray.size;
    chain->items += tray.items;
    return shelf_put(&piles->table->shelves[thread], block->data, chain->last.stored_size, &chain->last.address, error);
}

static bool empty_tray(Piles *piles, int thread, size_t pile, Error *error) {
    Hand *hand = &piles->hands[thread];
    Tray tray = hand->trays[pile];
    hand->trays[pile] = (Tray){0};
    return tray.size == 0 || shelve(piles, thread, pile, tray_contents(piles, hand, pile), tray, error);
}

bool piles_add(Piles *piles, int thread, size_t pile, uint64_t word, const void *rest, size_t rest_size, Error *error) {
    Hand *hand = &piles->hands[thread];
    Tray *tray = &hand->trays[pile];
    uint32_t size = (uint32_t)(sizeof word + rest_size);
    if (size > piles->tray_size) {
        Buffer *item = &hand->large_item;
        item->size = 0;
        return buffer_append(item, &word, sizeof word, error) && buffer_append(item, rest, rest_size, error) &&
               shelve(piles, thread, pile, item->data, (Tray){size, 1}, error);
    }
    if (tray->size + size > piles->tray_size && !empty_tray(piles, thread, pile, error))
        return false;
    char *end = tray_contents(piles, hand, pile) + tray->size;
    memcpy(end, &word, sizeof word);
    if (rest_size)
        memcpy(end + sizeof word, rest, rest_size);
    tray->size += size;
    tray->items++;
    return true;
}

void piles_prefetch(const Piles *piles, int thread, size_t pile, size_t size) {
    const Hand *hand = &piles->hands[thread];
    prefetch_bytes(tray_contents(piles, hand, pile) + hand->trays[pile].size, size + CACHE_LINE);
}

static bool empty_hand(void *context, size_t hand, int thread, Error *error) {
    (void)thread;
    Piles *piles = context;
    for (size_t pile = 0; pile < piles->count; pile++)
        if (!empty_tray(piles, (int)hand, pile, error))
            return false;
    hand_free(&piles->hands[hand]);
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

static const char *unpack(const char *block, Link link, Buffer *items, Error *error) {
    if (!buffer_reserve(items, link.size, error))
        return NULL;
    if (LZ4_decompress_safe(block + sizeof link, items->data, (int)(link.stored_size - sizeof link), (int)link.size) ==
        (int)link.size)
        return items->data;
    error_set(error, "the sort's temporary file came back damaged; name another --tmp-dir");
    return NULL;
}

bool chain_visit(const Piles *piles, const Pile *pile, int chain, BlockReader *reader, BlockVisitor *visit,
                 void *context, Error *error) {
    for (Link link = pile->chains[chain].last; link.size;) {
        const char *block =
            shelf_get(&piles->table->shelves[chain], link.address, link.stored_size, &reader->stored, error);
        if (!block)
            return false;
        const char *items = piles->kind->compressed ? unpack(block, link, &reader->items, error) : block + sizeof link;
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
