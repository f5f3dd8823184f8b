#include "order.h"

enum { TIES_OF_LEAD = 32 }; /* in records, of which about a tenth tie at 30x */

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

static uint64_t tie_breaker(const PackedList *list, PackedRecord record, bool by_name) {
    char item[ITEM_NAME_BYTES];
    unpack_listed(list, record, by_name ? ITEM_NAME : ITEM_PLACE, item);
    return by_name ? name_hash(item + sizeof(uint64_t)) : item_word(item);
}

/* Sorts each run of equal keys by the next word of the whole Key. */
static void break_ties(const PackedList *list, PackedRecord *records, PackedRecord *spare, size_t count, bool by_name) {
    for (size_t first = 0, end, ahead = 1; first < count; first = end) {
        for (end = first + 1; end < count && records[end].key == records[first].key;)
            end++;
        for (; by_name && ahead < count && ahead < end + TIES_OF_LEAD; ahead++)
            if (records[ahead].key == records[ahead - 1].key) {
                prefetch_listed(list, records[ahead - 1]);
                prefetch_listed(list, records[ahead]);
            }
        size_t size = end - first;
        if (size == 1)
            continue;
        for (PackedRecord *tied = records + first; tied < records + end; tied++)
            tied->key = tie_breaker(list, *tied, by_name);
        if (sort_by_key(records + first, spare, size) == spare)
            memcpy(records + first, spare, size * sizeof *spare);
        if (by_name)
            break_ties(list, records + first, spare, size, false);
    }
}

static uint64_t key_of_record(const void *reference, const char *record) {
    return position_key(reference, record);
}

bool sort_bin(PackedList *list, const Bins *bins, const Bin *bin, const PackedRecord **sorted, Error *error) {
    if (!packed_list_fill(list, bins, bin, ITEM_PLACE, key_of_record, error))
        return false;
    PackedRecord *records = list->records.data, *spare = records + list->count;
    PackedRecord *by_place = sort_by_key(records, spare, list->count);
    break_ties(list, by_place, by_place == records ? spare : records, list->count, true);
    *sorted = by_place;
    return true;
}
