#include "order.h"

enum {
    DIGIT_BITS = 11,       /* the counts stay in the first-level cache, and a human part needs two passes */
    MIN_RADIX_COUNT = 100, /* below this, clearing the counts costs more than inserting */
};

uint64_t name_hash(const char *record) {
    const char *name = record_name(record);
    size_t size = record_core(record).name_size, at = 0;
    uint64_t hash = size, tail = 0;
    for (; at + sizeof hash <= size; at += sizeof hash)
        hash = mix64(hash ^ item_word(name + at));
    for (; at < size; at++)
        tail = tail << 8 | (uint8_t)name[at];
    return mix64(hash ^ tail);
}

static uint64_t serial_number(const char *record) {
    return item_word(record - sizeof(uint64_t));
}

static size_t item_size(const char *item) {
    return sizeof(uint64_t) + record_size(item + sizeof(uint64_t));
}

static Key item_key(const void *reference, const char *item) {
    const char *record = item + sizeof(uint64_t);
    return (Key){{position_key(reference, record), name_hash(record), serial_number(record)}};
}

/* With 4,096 bins, those of a human genome at 30x take about 70 MB. A block is what one read from disk brings. */
const ItemKind RECORD_ITEMS = {.size = item_size,
                               .key = item_key,
                               .is_record = true,
                               .overhead = 2 * sizeof(SortedRecord),
                               .max_bins = 4096,
                               .max_block_size = 16 << 10};

static void insertion_sort(SortedRecord *records, size_t count) {
    for (size_t i = 1; i < count; i++) {
        SortedRecord moving = records[i];
        size_t at = i;
        for (; at > 0 && records[at - 1].key > moving.key; at--)
            records[at] = records[at - 1];
        records[at] = moving;
    }
}

static SortedRecord *sort_by_key(SortedRecord *records, SortedRecord *spare, size_t count) {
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
        SortedRecord *sorted = spare;
        spare = records;
        records = sorted;
    }
    return records;
}

/* Sorts each run of equal keys by the next word of the whole Key. */
static void break_ties(SortedRecord *records, SortedRecord *spare, size_t count, bool by_name) {
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && records[end].key == records[first].key;)
            end++;
        size_t size = end - first;
        if (size == 1)
            continue;
        for (SortedRecord *tied = records + first; tied < records + end; tied++)
            tied->key = by_name ? name_hash(tied->record) : serial_number(tied->record);
        if (sort_by_key(records + first, spare, size) == spare)
            memcpy(records + first, spare, size * sizeof *spare);
        if (by_name)
            break_ties(records + first, spare, size, false);
    }
}

SortedRecord *sort_records(SortedRecord *records, SortedRecord *spare, size_t count) {
    SortedRecord *sorted = sort_by_key(records, spare, count);
    break_ties(sorted, sorted == records ? spare : records, count, true);
    return sorted;
}
