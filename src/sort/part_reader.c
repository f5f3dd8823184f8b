#include "part_reader.h"

enum {
    HOST_SLICE_BYTES = 64 << 10, /* two leave most of the second-level cache to the consumers */
    BLOCK_ALIGNMENT = 16,
};

/* One thread's way through one part. */
typedef struct {
    const PartBins *from;
    const PassPlan *plan;
    SortedPart *part;
    Listing listing;
    size_t slice_bytes;
    char *card_slice;       /* NULL on the host, which unpacks straight into the next two */
    char *slices;           /* the consumers read one while the other is filled */
    const uint32_t *starts; /* in the host's memory */
} Reading;

/* Of the part's records. */
typedef struct {
    uint32_t first, end;
    char *bytes; /* where the host will have them */
} Slice;

void part_reader_free(PartReader *reader) {
    packed_list_free(&reader->list);
    pages_free(&reader->slices);
    buffer_free(&reader->starts);
    buffer_free(&reader->records);
}

/* A slice of this size holds any of the records, with its tag_room and the slack. */
static size_t least_slice_bytes(const PackedList *list) {
    return 2 * list->largest_block + PACK_SLACK;
}

static size_t aligned_size(const PackedBlock *block) {
    return ((size_t)block->size + BLOCK_ALIGNMENT - 1) / BLOCK_ALIGNMENT * BLOCK_ALIGNMENT;
}

/* Returns where the blocks go, or NULL if the seat has no room for the part. */
static char *take_card_memory(Reading *reading, const CardSeat *seat) {
    const PackedList *list = &reading->from->reader->list;
    Arena arena = seat->arena;
    size_t bytes = 0;
    for (uint32_t i = 0; i < packed_block_count(list); i++)
        bytes += aligned_size((const PackedBlock *)list->blocks.data + i);
    reading->listing.device = seat->device;
    listing_take_arrays(&reading->listing, list, &arena);
    TAKE_LASTING(&arena, reading->listing.work.blocks, packed_block_count(list));
    reading->card_slice = arena_take(&arena, CARD_SLICE_BYTES, true);
    char *blocks = arena_take(&arena, bytes, true);
    return least_slice_bytes(list) <= CARD_SLICE_BYTES ? blocks : NULL;
}

/* The blocks lie all over the sort's memory, so they go through the slices' pinned one. */
static bool upload_blocks(const Reading *reading, char *to, Error *error) {
    Device *device = reading->listing.device;
    const Buffer *list = &reading->from->reader->list.blocks;
    PackedBlock *block = (PackedBlock *)list->data, *end = (PackedBlock *)(list->data + list->size);
    for (size_t filled = 0; block < end; to += filled) {
        for (filled = 0; block < end && filled + aligned_size(block) <= 2 * CARD_SLICE_BYTES; block++) {
            memcpy(reading->slices + filled, block->bytes, block->size);
            block->bytes = to + filled;
            filled += aligned_size(block);
        }
        device->copy(device, to, reading->slices, filled);
        if (!device->wait(device, error))
            return false;
    }
    device->copy(device, (void *)reading->listing.work.blocks, list->data, list->size);
    return true;
}

static bool start_on_card(Reading *reading, CardSeat *seat, char *blocks, Error *error) {
    reading->listing.work.reference = reading->from->card->reference;
    reading->listing.work.baselines = reading->from->card_baselines;
    reading->listing.work.marks = reading->from->card_marks;
    reading->slice_bytes = CARD_SLICE_BYTES;
    if (!seat->pinned.data && !device_pin_pages(seat->device, &seat->pinned, 2 * CARD_SLICE_BYTES, error))
        return false;
    reading->slices = seat->pinned.data;
    return upload_blocks(reading, blocks, error);
}

static bool start_on_host(Reading *reading, Error *error) {
    const PartBins *from = reading->from;
    PartReader *reader = from->reader;
    reading->listing.device = from->bins->bins.resources->cpu;
    reading->listing.work.marks = from->marks;
    reading->card_slice = NULL;
    reading->slice_bytes = (size_t)max_int64(HOST_SLICE_BYTES, (int64_t)least_slice_bytes(&reader->list));
    if (!pages_reserve(&reader->slices, 2 * reading->slice_bytes, error))
        return false;
    reading->slices = reader->slices.data;
    return listing_start_on_host(&reading->listing, &reader->list, error);
}

static bool start(Reading *reading, Error *error) {
    SortCard *card = reading->from->card;
    CardSeat *seat = card && reading->part->thread < card->seat_count ? &card->seats[reading->part->thread] : NULL;
    /* A thread's first call on its device chooses its card. Else measuring or pinning would start CUDA on card 0. */
    if (seat && !seat->device->wait(seat->device, error))
        return false;
    char *blocks = seat ? take_card_memory(reading, seat) : NULL;
    return blocks ? start_on_card(reading, seat, blocks, error) : start_on_host(reading, error);
}

static bool sort_records(Reading *reading, Error *error) {
    Listing *listing = &reading->listing;
    Device *device = listing->device;
    PartReader *reader = reading->from->reader;
    uint32_t count = listing->work.count;
    listing_queue_sorting(listing, &reader->list);
    size_t bytes = (count + 1) * sizeof(uint32_t);
    if (!buffer_reserve(&reader->starts, bytes, error) || !device->wait(device, error))
        return false;
    device->copy(device, reader->starts.data, listing->work.starts, bytes);
    reading->starts = (const uint32_t *)reader->starts.data;
    return device->wait(device, error);
}

/* Where a slice from `first` on ends. It has what fits in `bytes` with the slack, but at least one of the records that
 * come before `limit`. */
static uint32_t slice_end(const Reading *reading, uint32_t first, uint32_t limit, size_t bytes) {
    uint32_t end = first;
    while (end < limit && (end == first || reading->starts[end + 1] - reading->starts[first] <= bytes - PACK_SLACK))
        end++;
    return end;
}

/* The slice after `last`, which is empty at the part's end. */
static Slice next_slice(const Reading *reading, Slice last, size_t number) {
    size_t bytes = reading->card_slice ? CARD_SLICE_BYTES : HOST_SLICE_BYTES;
    return (Slice){last.end, slice_end(reading, last.end, reading->listing.work.count, bytes),
                   reading->slices + number % 2 * reading->slice_bytes};
}

static size_t slice_size(const Reading *reading, Slice slice) {
    return reading->starts[slice.end] - reading->starts[slice.first];
}

static void queue_slice(Reading *reading, Slice slice) {
    Device *device = reading->listing.device;
    SortWork *work = &reading->listing.work;
    uint32_t count = slice.end - slice.first;
    work->first = slice.first;
    work->slice = (SliceRecords){reading->card_slice ? reading->card_slice : slice.bytes, work->starts + slice.first};
    device->run(device, &CODE_FOR(device, sort_code)->unpack_and_mark, work, count);
    DeviceSlice unpacked = {device, reading->card_slice, reading->part->thread, work->reference, work->slice, count};
    queue_consumers_stages(reading->plan, &unpacked);
    if (reading->card_slice && pass_needs_host(reading->plan))
        device->copy(device, slice.bytes, reading->card_slice, slice_size(reading, slice));
}

static bool hand_over(const Reading *reading, Slice slice, Error *error) {
    SortedPart *part = reading->part;
    Buffer *records = &reading->from->reader->records;
    part->count = slice.end - slice.first;
    if (!buffer_reserve(records, part->count * sizeof(char *), error))
        return false;
    part->records = (char **)records->data;
    for (uint32_t i = 0; i < part->count; i++)
        part->records[i] = slice_record((SliceRecords){slice.bytes, reading->starts + slice.first}, i);
    part->is_first = slice.first == 0;
    part->is_last = slice.end == reading->listing.work.count;
    if (reading->from->marker)
        marker_complete(reading->from->marker, part->records, part->count, part->first_record + slice.first);
    return process_slice(reading->plan, part, error);
}

/* A card's slice is too large for the cache, so the consumers get it in pieces of the host's size. */
static bool hand_over_in_pieces(const Reading *reading, Slice slice, Error *error) {
    for (Slice piece = slice; piece.first < slice.end; piece.first = piece.end) {
        piece.end = slice_end(reading, piece.first, slice.end, HOST_SLICE_BYTES);
        if (reading->card_slice)
            prefetch_bytes(piece.bytes, slice_size(reading, piece));
        if (!hand_over(reading, piece, error))
            return false;
        piece.bytes += slice_size(reading, piece);
    }
    return true;
}

/* A card unpacks each slice while the host has the one before. */
static bool read_slices(Reading *reading, Error *error) {
    Device *device = reading->listing.device;
    Slice ready = {0};
    size_t number = 0;
    do {
        Slice next = next_slice(reading, ready, number++);
        if (next.first < next.end)
            queue_slice(reading, next);
        bool done = !pass_needs_host(reading->plan) || hand_over_in_pieces(reading, ready, error);
        Error later;
        if (!device->wait(device, done ? error : &later) || !done)
            return false;
        ready = next;
    } while (ready.first < ready.end);
    return true;
}

bool read_part(const PartBins *from, const PassPlan *plan, SortedPart *part, Error *error) {
    Reading reading = {.from = from, .plan = plan, .part = part};
    reading.listing.work = record_bins_reading(from->bins, from->order);
    reading.listing.work.leaves_tag_room = pass_adds_tag(plan);
    return packed_list_gather(&from->reader->list, &from->bins->bins, from->first, from->end, error) &&
           start(&reading, error) && sort_records(&reading, error) && read_slices(&reading, error);
}
