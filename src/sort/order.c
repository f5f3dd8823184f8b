#include "order.h"

enum {
    DIGIT_BITS = 11,       /* the counts stay in the first-level cache, and a human part needs two passes */
    MIN_RADIX_COUNT = 100, /* below this, clearing the counts costs more than inserting */
};

uint64_t hash_bytes(const char *bytes, size_t size) {
    size_t at = 0;
    uint64_t hash = size, tail = 0;
    for (; at + sizeof hash <= size; at += sizeof hash)
        hash = mix64(hash ^ item_word(bytes + at));
    for (; at < size; at++)
        tail = tail << 8 | (uint8_t)bytes[at];
    return mix64(hash ^ tail);
}

size_t record_item_size(const char *item) {
    return sizeof(uint64_t) + record_size(item + sizeof(uint64_t));
}

static Key item_key(const void *reference, const char *item) {
    const char *record = item + sizeof(uint64_t);
    return (Key){{position_key(reference, record), name_hash(record), item_word(item)}};
}

/* With 4,096 bins, those of a human genome at 30x take about 70 MB. A block is what one read from disk brings. */
const ItemKind RECORD_ITEMS = {.size = record_item_size,
                               .key = item_key,
                               .is_record = true,
                               .overhead = 2 * sizeof(PackedRecord),
                               .max_bins = 4096,
                               .max_block_size = 16 << 10};

static void insertion_sort(PackedRecord *records, size_t count) {
    for (size_t i = 1; i < count; i++) {
        PackedRecord moving = records[i];
        size_t at = i;
        for (; at > 0 && records[at - 1].key > moving.key; at--)
            records[at] = records[at - 1];
        records[at] = moving;
    }
}

static PackedRecord *sort_by_key(PackedRecord *records, PackedRecord *spare, size_t count) {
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

static uint64_t tie_breaker(BlockTable blocks, PackedRecord record, bool by_name) {
    char item[ITEM_NAME_BYTES];
    unpack_item(blocks[record.block], packed_bytes(blocks, record), by_name ? ITEM_NAME : ITEM_PLACE, item);
    return by_name ? name_hash(item + sizeof(uint64_t)) : item_word(item);
}

/* Sorts each run of equal keys by the next word of the whole Key. */
static void break_ties(BlockTable blocks, PackedRecord *records, PackedRecord *spare, size_t count, bool by_name) {
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && records[end].key == records[first].key;)
            end++;
        size_t size = end - first;
        if (size == 1)
            continue;
        for (PackedRecord *tied = records + first; tied < records + end; tied++)
            tied->key = tie_breaker(blocks, *tied, by_name);
        if (sort_by_key(records + first, spare, size) == spare)
            memcpy(records + first, spare, size * sizeof *spare);
        if (by_name)
            break_ties(blocks, records + first, spare, size, false);
    }
}

PackedRecord *sort_records(BlockTable blocks, PackedRecord *records, PackedRecord *spare, size_t count) {
    PackedRecord *sorted = sort_by_key(records, spare, count);
    break_ties(blocks, sorted, sorted == records ? spare : records, count, true);
    return sorted;
}
