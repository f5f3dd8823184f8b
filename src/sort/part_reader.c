#include "part_reader.h"

#include "order.h"

enum { SLICE_RECORDS = 256 }; /* of short reads, which leave most of the second-level cache to the consumers */

/* One thread's way through one part. */
typedef struct {
    const PartBins *from;
    const PassPlan *plan;
    SortedPart *slice;
    uint64_t next_record; /* as the part's are numbered */
} Reading;

void part_reader_free(PartReader *reader) {
    packed_list_free(&reader->list);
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

/* Unpacks records from `first` to `end`, and returns their size. */
static size_t unpack_slice(const PartReader *reader, const PackedRecord *sorted, size_t first, size_t end) {
    char *out = reader->items.data;
    for (size_t i = first; i < end; i++) {
        unpack_in_order(&reader->list, sorted, i, out);
        out += sizeof(uint64_t) + record_size(out + sizeof(uint64_t));
    }
    return (size_t)(out - (char *)reader->items.data);
}

static bool read_sorted_bin(Reading *reading, const Bin *bin, Error *error) {
    PartReader *reader = reading->from->reader;
    SortedPart *part = reading->slice;
    const PackedRecord *sorted = NULL;
    if (!sort_bin(&reader->list, reading->from->bins, bin, &sorted, error))
        return false;
    size_t count = reader->list.count;
    size_t slices = (size_t)max_int64((int64_t)((count + SLICE_RECORDS / 2) / SLICE_RECORDS), 1),
           share = (count + slices - 1) / slices;
    if (!reserve_slice(reader, (size_t)min_int64((int64_t)bin->bytes, (int64_t)(share * reader->list.largest_item)),
                       share, error))
        return false;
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
    reader->list.stored.size = 0; /* the next block may take this one's place */
    return hand_over(reading, size, error);
}

bool scan_part(const PartBins *from, const PassPlan *plan, SortedPart *part, Error *error) {
    Reading reading = {from, plan, part, 0};
    from->reader->list.stored.size = 0;
    for (const Bin *bin = from->first; bin < from->end; bin++)
        if (!bin_visit_packed(from->bins, bin, &from->reader->list.stored, scan_block, &reading, error))
            return false;
    return true;
}
