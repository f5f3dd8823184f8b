#include "bins.h"

#include <isa-l/crc.h>
#include <stdlib.h>

#include "support/parallel.h"
#include "support/prefetch.h"

enum {
    MIN_BLOCK_SIZE = 4096, /* a smaller block costs a baseline and a system call all the same */
    MIN_BINS = 4,          /* a split needs three: below, at and above a key */
    BINS_BEFORE_LARGER_BLOCKS = 256,
};

int compare_keys(const void *first, const void *second) {
    return key_is_less(second, first) - key_is_less(first, second);
}

static size_t clamp(size_t value, size_t low, size_t high) {
    return value > high ? high : value < low ? low : value;
}

bool bins_init(Bins *bins, const SortResources *resources, const ItemKind *kind, const void *context, size_t wanted,
               size_t block_memory, Error *error) {
    size_t block_size = clamp(block_memory / BINS_BEFORE_LARGER_BLOCKS, MIN_BLOCK_SIZE, kind->max_block_size);
    /* An odd number of lines keeps the blocks' openings out of each other's places in the cache. */
    block_size = ((block_size / CACHE_LINE - 1) | 1) * CACHE_LINE;
    size_t count = clamp(wanted, MIN_BINS, clamp(block_memory / block_size, MIN_BINS, kind->max_bins));
    *bins = (Bins){.resources = resources, .kind = kind, .context = context, .block_size = block_size};
    if (!(bins->bins = allocate_zeroed(count, sizeof(Bin), error)) ||
        !(bins->writers = allocate_zeroed((size_t)resources->threads, sizeof(BinWriter), error)))
        return false;
    for (; bins->count < count; bins->count++)
        if (!(bins->bins[bins->count].lists = allocate_zeroed((size_t)resources->threads, sizeof(BlockList), error)))
            return false;
    for (BinWriter *writer = bins->writers; writer < bins->writers + resources->threads; writer++)
        if (!(writer->blocks = allocate_zeroed(count, sizeof(OpenBlock), error)) ||
            !(writer->addresses = allocate_zeroed(count, sizeof(uint64_t), error)) ||
            !pages_reserve(&writer->contents, count * block_size, error))
            return false;
    return true;
}

static void writer_free(BinWriter *writer) {
    free(writer->blocks);
    free(writer->addresses);
    pages_free(&writer->contents);
    buffer_free(&writer->large_block);
    *writer = (BinWriter){0};
}

void bins_free(Bins *bins) {
    for (int thread = 0; bins->writers && thread < bins->resources->threads; thread++)
        writer_free(&bins->writers[thread]);
    for (size_t i = 0; i < bins->count; i++)
        free(bins->bins[i].lists);
    free(bins->writers);
    free(bins->bins);
    *bins = (Bins){0};
}

static char *spare_contents(const Bins *bins, const BinWriter *writer, size_t bin) {
    return (char *)writer->contents.data + bin * bins->block_size;
}

static uint32_t checksum_of(const char *block, BlockLink link) {
    return crc32_gzip_refl(0, (const unsigned char *)block, link.stored_size);
}

/* A block is a link, the items, and slack for whoever reads them.
 *
 * It is best filled where it will stay. But it takes its full size there from the start, so that ends while the
 * memory could still hold a block of every bin. */
static bool open_block(Bins *bins, int thread, size_t bin, Error *error) {
    BinWriter *writer = &bins->writers[thread];
    SpillFile *spill = &bins->resources->spills[thread];
    char *place = NULL;
    if (spill_room(spill) > bins->count * bins->block_size &&
        !spill_claim(spill, bins->block_size, &writer->addresses[bin], &place, error))
        return false;
    writer->blocks[bin] =
        (OpenBlock){.contents = place ? place : spare_contents(bins, writer, bin), .filled = sizeof(BlockLink)};
    return true;
}

/* Makes a block the last of its list. `link` has its sizes, and its address too if it is in place. */
static bool store_block(Bins *bins, int thread, size_t bin, char *contents, BlockLink link, bool is_in_place,
                        Error *error) {
    BlockList *list = &bins->bins[bin].lists[thread];
    SpillFile *spill = &bins->resources->spills[thread];
    memcpy(contents, &list->last, sizeof link);
    if (!is_in_place && !spill_put(spill, contents, link.stored_size, &link.address, error))
        return false;
    if (spill_is_on_disk(spill, link.address)) {
        link.checksum = checksum_of(contents, link);
        list->bytes_on_disk += link.stored_size;
    }
    list->last = link;
    list->bytes += link.size;
    list->items += link.items;
    return true;
}

static bool close_block(Bins *bins, int thread, size_t bin, Error *error) {
    BinWriter *writer = &bins->writers[thread];
    OpenBlock block = writer->blocks[bin];
    if (!block.contents)
        return true;
    writer->blocks[bin] = (OpenBlock){0};
    BlockLink link = {.address = writer->addresses[bin],
                      .stored_size = block.filled + PACK_SLACK,
                      .size = block.size,
                      .items = block.items};
    return store_block(bins, thread, bin, block.contents, link, block.contents != spare_contents(bins, writer, bin),
                       error);
}

static bool add_large_item(Bins *bins, int thread, size_t bin, const void *item, size_t size, size_t full_size,
                           Error *error) {
    Buffer *block = &bins->writers[thread].large_block;
    BlockLink link = {
        .stored_size = (uint32_t)(sizeof link + size + PACK_SLACK), .size = (uint32_t)full_size, .items = 1};
    if (!buffer_reserve(block, link.stored_size, error))
        return false;
    memcpy(block->data + sizeof link, item, size);
    return store_block(bins, thread, bin, block->data, link, false, error);
}

bool bins_add(Bins *bins, int thread, size_t bin, const void *item, size_t size, size_t full_size, Error *error) {
    OpenBlock *block = &bins->writers[thread].blocks[bin];
    if (!block->contents || block->filled + size + PACK_SLACK > bins->block_size) {
        if (sizeof(BlockLink) + size + PACK_SLACK > bins->block_size)
            return add_large_item(bins, thread, bin, item, size, full_size, error);
        if (!close_block(bins, thread, bin, error) || !open_block(bins, thread, bin, error))
            return false;
    }
    memcpy(block->contents + block->filled, item, size);
    block->filled = (uint16_t)(block->filled + size);
    block->size += (uint32_t)full_size;
    block->items++;
    return true;
}

void bins_prefetch(const Bins *bins, int thread, size_t bin, size_t size) {
    const OpenBlock *block = &bins->writers[thread].blocks[bin];
    if (!block->contents || block->filled + size > bins->block_size)
        return;
    prefetch_bytes(block->contents + block->filled, size);
    prefetch(block->contents + block->filled + size - 1);
}

static bool flush_writer(void *context, size_t writer, int thread, Error *error) {
    (void)thread;
    Bins *bins = context;
    for (size_t bin = 0; bin < bins->count; bin++)
        if (!close_block(bins, (int)writer, bin, error))
            return false;
    writer_free(&bins->writers[writer]);
    return true;
}

bool bins_flush(Bins *bins, Error *error) {
    int threads = bins->resources->threads;
    if (!parallel_for(threads, (size_t)threads, flush_writer, bins, error))
        return false;
    free(bins->writers);
    bins->writers = NULL;
    for (Bin *bin = bins->bins; bin < bins->bins + bins->count; bin++)
        for (const BlockList *list = bin->lists; list < bin->lists + threads; list++) {
            bin->bytes += list->bytes;
            bin->items += list->items;
            bin->bytes_on_disk += list->bytes_on_disk;
        }
    return true;
}

const char *take_block(const Bins *bins, int list, BlockLink *link, Buffer *stored, Error *error) {
    const SpillFile *spill = &bins->resources->spills[list];
    const char *block = spill_get(spill, link->address, link->stored_size, stored, error);
    if (!block)
        return NULL;
    if (spill_is_on_disk(spill, link->address) && checksum_of(block, *link) != link->checksum) {
        error_set(error, "the sort's temporary file came back damaged; name another --tmp-dir");
        return NULL;
    }
    memcpy(link, block, sizeof *link);
    return block + sizeof *link;
}

bool block_list_visit(const Bins *bins, const Bin *bin, int list, Buffer *stored, BlockVisitor *visit, void *context,
                      Error *error) {
    for (BlockLink link = bin->lists[list].last; link.size;) {
        size_t size = stored_item_bytes(link) - PACK_SLACK;
        stored->size = 0;
        const char *items = take_block(bins, list, &link, stored, error);
        if (!items)
            return false;
        prefetch_bytes(items, size);
        if (!visit(context, items, size, error))
            return false;
    }
    return true;
}

bool bin_visit(const Bins *bins, const Bin *bin, Buffer *stored, BlockVisitor *visit, void *context, Error *error) {
    for (int list = 0; list < bins->resources->threads; list++)
        if (!block_list_visit(bins, bin, list, stored, visit, context, error))
            return false;
    return true;
}
