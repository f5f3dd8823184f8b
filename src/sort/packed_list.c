#include "packed_list.h"

#include "batch/bam_record.h"

enum {
    DIGIT_BITS = 11,       /* the counts stay in the first-level cache, and a human part needs two passes */
    MIN_RADIX_COUNT = 100, /* below this, clearing the counts costs more than inserting */
};

void packed_list_free(PackedList *list) {
    buffer_free(&list->stored);
    buffer_free(&list->blocks);
    pages_free(&list->records);
}

typedef struct {
    PackedList *list;
    ItemPart part;
    RecordKey *key;
    const void *context;
} Listing;

static bool list_block(void *context, const Baseline *baseline, const char *packed, size_t size, Error *error) {
    const Listing listing = *(const Listing *)context;
    PackedList *list = listing.list;
    uint32_t block = (uint32_t)(list->blocks.size / sizeof(const Baseline *));
    PackedRecord *next = (PackedRecord *)list->records.data + list->count;
    size_t largest = list->largest_item;
    for (size_t item_size; size > 0; size -= item_size) {
        char item[ITEM_NAME_BYTES];
        const char *record = item + sizeof(uint64_t);
        uint32_t offset = (uint32_t)(packed - (const char *)baseline);
        packed = unpack_item(baseline, packed, listing.part, item);
        *next++ = (PackedRecord){listing.key(listing.context, record), block, offset};
        item_size = sizeof(uint64_t) + record_size(record);
        largest = item_size > largest ? item_size : largest;
    }
    list->count = (size_t)(next - (PackedRecord *)list->records.data);
    list->largest_item = largest;
    return buffer_append(&list->blocks, (const void *)&baseline, sizeof(const Baseline *), error);
}

bool packed_list_fill(PackedList *list, const Bins *bins, const Bin *bin, ItemPart part, RecordKey *key, Error *error) {
    list->count = list->largest_item = list->blocks.size = list->stored.size = 0;
    return pages_reserve(&list->records, 2 * bin->items * sizeof(PackedRecord), error) &&
           buffer_reserve(&list->stored, bin->bytes_on_disk, error) &&
           bin_visit_packed(bins, bin, &list->stored, list_block, &(Listing){list, part, key, bins->context}, error);
}

static void insertion_sort(PackedRecord *records, size_t count) {
    for (size_t i = 1; i < count; i++) {
        PackedRecord moving = records[i];
        size_t at = i;
        for (; at > 0 && records[at - 1].key > moving.key; at--)
            records[at] = records[at - 1];
        records[at] = moving;
    }
}

PackedRecord *sort_by_key(PackedRecord *records, PackedRecord *spare, size_t count) {
    if (count < MIN_RADIX_COUNT) {
        insertion_sort(records, count);
        return records;
    }
    uint64_t low = UINT64_MAX, high = 0, mask = low_bits(DIGIT_BITS);
    for (size_t i = 0; i < count; i++) {
        low = records[i].key < low ? records[i].key : low;
        high = records[i].key > high ? records[i].key : high;
    }
    for (int shift = 0; shift < 64 && (high - low) >> shift; shift += DIGIT_BITS) {
        size_t starts[(1 << DIGIT_BITS) + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[((records[i].key - low) >> shift & mask) + 1]++;
        for (size_t digit = 0; digit < mask; digit++)
            starts[digit + 1] += starts[digit];
        for (size_t i = 0; i < count; i++)
            spare[starts[(records[i].key - low) >> shift & mask]++] = records[i];
        PackedRecord *sorted = spare;
        spare = records;
        records = sorted;
    }
    return records;
}
