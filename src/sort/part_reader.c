#include "part_reader.h"

#include "order.h"
#include "support/prefetch.h"

enum {
    SLICE_RECORDS = 256, /* of short reads, which leave most of the second-level cache to the consumers */
    PREFETCH_DISTANCE = 12,
};

/* One thread's way through one part. */
typedef struct {
    const PartBins *from;
    const PassPlan *plan;
    SortedPart *slice;
    uint64_t next_record; /* as the part's are numbered */
} Reading;

void part_reader_free(PartReader *reader) {
    buffer_free(&reader->stored);
    buffer_free(&reader->blocks);
    pages_free(&reader->packed);
    pages_free(&reader->items);
    pages_free(&reader->records);
    record_room_free(&reader->room);
}

static bool reserve_slice(PartReader *reader, size_t bytes, size_t count, Error *error) {
    return pages_reserve(&reader->items, bytes + PACK_SLACK, error) &&
           pages_reserve(&reader->records, count * sizeof(char *), error);
}

/* The reader's first `size` bytes of items are the slice. */
static bool hand_over(const Reading *reading, size_t size, Error *error) {
    PartReader *reader = reading->from->reader;
    SortedPart *slice = reading->slice;
    char *items = reader->items.data;
    slice->records = (char **)reader->records.data;
    slice->count = 0;
    for (char *item = items; item < items + size; item += sizeof(uint64_t) + record_size(item + sizeof(uint64_t)))
        slice->records[slice->count++] = item + sizeof(uint64_t);
    if (reading->from->marker)
        marker_flag(reading->from->marker, slice->records, slice->count);
    slice->room = &reader->room;
    record_room_clear(slice->room);
    return process_slice(reading->plan, slice, error);
}

static bool list_block(void *context, const Baseline *baseline, const char *packed, size_t size, Error *error) {
    const PartBins *from = ((const Reading *)context)->from;
    PartReader *reader = from->reader;
    uint32_t block = (uint32_t)(reader->blocks.size / sizeof(const Baseline *));
    PackedRecord *next = (PackedRecord *)reader->packed.data + reader->count;
    size_t largest = reader->largest_item;
    for (size_t item_size; size > 0; size -= item_size) {
        char item[ITEM_NAME_BYTES];
        const char *record = item + sizeof(uint64_t);
        uint32_t offset = (uint32_t)(packed - (const char *)baseline);
        packed = unpack_item(baseline, packed, ITEM_PLACE, item);
        *next++ = (PackedRecord){position_key(from->reference, record), block, offset};
        item_size = sizeof(uint64_t) + record_size(record);
        largest = item_size > largest ? item_size : largest;
    }
    reader->count = (size_t)(next - (PackedRecord *)reader->packed.data);
    reader->largest_item = largest;
    return buffer_append(&reader->blocks, (const void *)&baseline, sizeof(const Baseline *), error);
}

static bool list_records(Reading *reading, const Bin *bin, Error *error) {
    PartReader *reader = reading->from->reader;
    reader->count = reader->largest_item = reader->blocks.size = reader->stored.size = 0;
    return pages_reserve(&reader->packed, 2 * bin->items * sizeof(PackedRecord), error) &&
           buffer_reserve(&reader->stored, bin->bytes_on_disk, error) &&
           bin_visit_packed(reading->from->bins, bin, &reader->stored, list_block, reading, error);
}

/* Unpacks records from `first` to `end`, and returns their size. */
static size_t unpack_slice(const PartReader *reader, const PackedRecord *sorted, size_t first, size_t end) {
    BlockTable blocks = (BlockTable)reader->blocks.data;
    char *out = reader->items.data;
    for (size_t i = first; i < end; i++) {
        if (i + PREFETCH_DISTANCE < reader->count) {
            PackedRecord ahead = sorted[i + PREFETCH_DISTANCE];
            prefetch_bytes(packed_bytes(blocks, ahead), 3 * CACHE_LINE);
        }
        unpack_item(blocks[sorted[i].block], packed_bytes(blocks, sorted[i]), ITEM_WHOLE, out);
        out += sizeof(uint64_t) + record_size(out + sizeof(uint64_t));
    }
    return (size_t)(out - (char *)reader->items.data);
}

static bool read_sorted_bin(Reading *reading, const Bin *bin, Error *error) {
    PartReader *reader = reading->from->reader;
    SortedPart *part = reading->slice;
    if (!list_records(reading, bin, error))
        return false;
    size_t count = reader->count;
    size_t slices = (size_t)max_int64((int64_t)((count + SLICE_RECORDS / 2) / SLICE_RECORDS), 1),
           share = (count + slices - 1) / slices;
    if (!reserve_slice(reader, (size_t)min_int64((int64_t)bin->bytes, (int64_t)(share * reader->largest_item)), share,
                       error))
        return false;
    PackedRecord *records = reader->packed.data;
    const PackedRecord *sorted = sort_records((BlockTable)reader->blocks.data, records, records + count, count);
    for (size_t first = 0, end; first < count; first = end) {
        end = first + share < count ? first + share : count;
        part->is_first = reading->next_record == part->first_record;
        reading->next_record += end - first;
        part->is_last = reading->next_record == part->end_record;
        if (!hand_over(reading, unpack_slice(reader, sorted, first, end), error))
            return false;
    }
    return true;
}

bool read_sorted_part(const PartBins *from, const PassPlan *plan, SortedPart *part, Error *error) {
    Reading reading = {from, plan, part, part->first_record};
    for (const Bin *bin = from->first; bin < from->end; bin++)
        if (!read_sorted_bin(&reading, bin, error))
            return false;
    return true;
}

static bool scan_block(void *context, const Baseline *baseline, const char *packed, size_t size, Error *error) {
    const Reading *reading = context;
    PartReader *reader = reading->from->reader;
    if (!reserve_slice(reader, size, size / sizeof(BamCore), error))
        return false;
    unpack_items(baseline, packed, reader->items.data, size);
    reader->stored.size = 0; /* the next block may take this one's place */
    return hand_over(reading, size, error);
}

bool scan_part(const PartBins *from, const PassPlan *plan, SortedPart *part, Error *error) {
    Reading reading = {from, plan, part, 0};
    from->reader->stored.size = 0;
    for (const Bin *bin = from->first; bin < from->end; bin++)
        if (!bin_visit_packed(from->bins, bin, &from->reader->stored, scan_block, &reading, error))
            return false;
    return true;
}
