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
    const Key *a = first, *b = second;
    for (int i = 0; i < KEY_WORDS; i++)
        if (a->words[i] != b->words[i])
            return a->words[i] < b->words[i] ? -1 : 1;
    return 0;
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
            !pages_reserve(&writer->contents, count * block_size, error))
            return false;
    return true;
}

static void writer_free(BinWriter *writer) {
    free(writer->blocks);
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

static char *block_contents(const Bins *bins, const BinWriter *writer, size_t bin) {
    return (char *)writer->contents.data + bin * bins->block_size;
}

/* A block is a link, for records a baseline, the items, and slack for whoever reads them. */
static size_t opening_size(const Bins *bins) {
    return sizeof(BlockLink) + (bins->kind->is_record ? sizeof(Baseline) : 0);
}

static uint32_t checksum_of(const char *block, BlockLink link) {
    return crc32_gzip_refl(0, (const unsigned char *)block, link.stored_size);
}

/* Empties the block. */
static bool store_block(Bins *bins, int thread, size_t bin, char *contents, OpenBlock *block, Error *error) {
    if (block->filled == 0)
        return true;
    BlockList *list = &bins->bins[bin].lists[thread];
    SpillFile *spill = &bins->resources->spills[thread];
    memcpy(contents, &list->last, sizeof(BlockLink));
    list->last = (BlockLink){.stored_size = block->filled + PACK_SLACK, .size = block->size};
    list->bytes += block->size;
    list->items += block->items;
    *block = (OpenBlock){0};
    if (!spill_put(spill, contents, list->last.stored_size, &list->last.address, error))
        return false;
    if (spill_is_on_disk(spill, list->last.address))
        list->last.checksum = checksum_of(contents, list->last);
    return true;
}

static void put_item(const Bins *bins, char *contents, OpenBlock *block, uint64_t word, const void *rest,
                     size_t rest_size) {
    char *end = contents + (block->filled ? block->filled : opening_size(bins));
    if (bins->kind->is_record) {
        Baseline *baseline = (Baseline *)(contents + sizeof(BlockLink));
        if (block->filled == 0)
            baseline_init(baseline, word, rest);
        end = pack_item(baseline, word, rest, end);
    } else {
        memcpy(end, &word, sizeof word);
        if (rest_size)
            memcpy(end + sizeof word, rest, rest_size);
        end += sizeof word + rest_size;
    }
    *block =
        (OpenBlock){(uint32_t)(end - contents), block->size + (uint32_t)(sizeof word + rest_size), block->items + 1};
}

bool bins_add(Bins *bins, int thread, size_t bin, uint64_t word, const void *rest, size_t rest_size, Error *error) {
    BinWriter *writer = &bins->writers[thread];
    OpenBlock *block = &writer->blocks[bin];
    size_t room = packed_bound(rest_size) + PACK_SLACK;
    if (opening_size(bins) + room > bins->block_size) {
        OpenBlock large = {0};
        if (!buffer_reserve(&writer->large_block, opening_size(bins) + room, error))
            return false;
        put_item(bins, writer->large_block.data, &large, word, rest, rest_size);
        return store_block(bins, thread, bin, writer->large_block.data, &large, error);
    }
    char *contents = block_contents(bins, writer, bin);
    if (block->filled + room > bins->block_size && !store_block(bins, thread, bin, contents, block, error))
        return false;
    put_item(bins, contents, block, word, rest, rest_size);
    return true;
}

void bins_prefetch(const Bins *bins, int thread, size_t bin, size_t size) {
    const BinWriter *writer = &bins->writers[thread];
    const char *contents = block_contents(bins, writer, bin);
    const char *end = contents + writer->blocks[bin].filled;
    if (bins->kind->is_record) {
        prefetch_bytes(contents, opening_size(bins));
        prefetch_bytes(end, (size < bins->block_size ? size / 2 : 0) + CACHE_LINE);
    } else {
        prefetch(end + size - 1);
        prefetch(end);
    }
}

static bool flush_writer(void *context, size_t writer, int thread, Error *error) {
    (void)thread;
    Bins *bins = context;
    BinWriter *own = &bins->writers[writer];
    for (size_t bin = 0; bin < bins->count; bin++)
        if (!store_block(bins, (int)writer, bin, block_contents(bins, own, bin), &own->blocks[bin], error))
            return false;
    writer_free(own);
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
        }
    return true;
}

void block_reader_free(BlockReader *reader) {
    buffer_free(&reader->stored);
    buffer_free(&reader->items);
}

static const char *items_of(const Bins *bins, const char *block, BlockLink link, Buffer *items, Error *error) {
    if (!bins->kind->is_record)
        return block + sizeof link;
    if (!buffer_reserve(items, link.size + PACK_SLACK, error))
        return NULL;
    unpack_items((const Baseline *)(block + sizeof link), block + opening_size(bins), items->data, link.size);
    return items->data;
}

bool block_list_visit(const Bins *bins, const Bin *bin, int list, BlockReader *reader, BlockVisitor *visit,
                      void *context, Error *error) {
    const SpillFile *spill = &bins->resources->spills[list];
    for (BlockLink link = bin->lists[list].last; link.size;) {
        const char *block = spill_get(spill, link.address, link.stored_size, &reader->stored, error);
        if (!block)
            return false;
        prefetch_bytes(block, link.stored_size);
        if (spill_is_on_disk(spill, link.address) && checksum_of(block, link) != link.checksum)
            return FAIL(error, "the sort's temporary file came back damaged; name another --tmp-dir");
        const char *items = items_of(bins, block, link, &reader->items, error);
        if (!items || !visit(context, items, link.size, error))
            return false;
        memcpy(&link, block, sizeof link);
    }
    return true;
}

bool bin_visit(const Bins *bins, const Bin *bin, BlockReader *reader, BlockVisitor *visit, void *context,
               Error *error) {
    for (int list = 0; list < bins->resources->threads; list++)
        if (!block_list_visit(bins, bin, list, reader, visit, context, error))
            return false;
    return true;
}
