#include "packed_list.h"

void packed_list_free(PackedList *list) {
    buffer_free(&list->blocks);
    buffer_free(&list->stored);
    pages_free(&list->memory);
}

static bool gather_blocks(PackedList *list, const Bins *bins, const Bin *bin, int owner, Error *error) {
    for (BlockLink link = bin->lists[owner].last; link.size;) {
        PackedBlock block = {NULL, stored_item_bytes(link), list->count, link.items};
        list->count += link.items;
        list->largest_block = link.size > list->largest_block ? link.size : list->largest_block;
        if (!(block.bytes = take_block(bins, owner, &link, &list->stored, error)) ||
            !buffer_append(&list->blocks, &block, sizeof block, error))
            return false;
    }
    return true;
}

bool packed_list_gather(PackedList *list, const Bins *bins, const Bin *first, const Bin *end, Error *error) {
    size_t bytes_on_disk = 0;
    for (const Bin *bin = first; bin < end; bin++)
        bytes_on_disk += bin->bytes_on_disk;
    list->largest_block = list->blocks.size = list->stored.size = list->count = 0;
    bool done = buffer_reserve(&list->stored, bytes_on_disk, error);
    for (const Bin *bin = first; done && bin < end; bin++)
        for (int owner = 0; done && owner < bins->resources->threads; owner++)
            done = gather_blocks(list, bins, bin, owner, error);
    return done;
}

static size_t scratch_bytes(const Device *device, uint32_t count) {
    return (size_t)max_int64((int64_t)device->item_scratch_bytes(count), (int64_t)device->scratch_bytes(count + 1));
}

void listing_take_arrays(Listing *listing, const PackedList *list, Arena *arena) {
    listing->work.count = list->count;
    TAKE_LASTING(arena, listing->work.records, list->count);
    TAKE_LASTING(arena, listing->work.starts, list->count + 1);
    listing->scratch = arena_take(arena, scratch_bytes(listing->device, list->count), true);
}

bool listing_start_on_host(Listing *listing, PackedList *list, Error *error) {
    enum { ROUNDING = 4 * ARENA_ALIGNMENT };
    if (!pages_reserve(&list->memory, (size_t)list->count * LISTED_RECORD_BYTES + ROUNDING, error))
        return false;
    listing_take_arrays(listing, list, &(Arena){.memory = list->memory.data, .size = list->memory.bytes});
    listing->work.blocks = (const PackedBlock *)list->blocks.data;
    return true;
}

void listing_queue_sorting(Listing *listing, const PackedList *list) {
    Device *device = listing->device;
    device->run(device, &CODE_FOR(device, sort_code)->list_block, &listing->work, packed_block_count(list));
    if (listing->work.order != ORDER_ANY)
        device->sort_items(device, listing->work.records, list->count, listing->scratch);
    device->run(device, &CODE_FOR(device, sort_code)->note_size, &listing->work, list->count);
    device->scan(device, listing->work.starts, list->count, listing->scratch);
}
