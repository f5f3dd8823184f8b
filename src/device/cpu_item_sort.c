/* A radix sort by the highest bits in which the keys differ. The few items that then tie are sorted in the same way. */
#include "cpu_item_sort.h"

enum {
    MAX_DIGIT_BITS = 11, /* the counts stay in the first-level cache */
    MIN_RADIX_COUNT = 24,
};

/* Those bits of one word of the keys, counted from the lowest key. */
typedef struct {
    int word, shift;
    uint64_t lowest;
} Prefix;

static inline uint64_t prefix_of(Prefix prefix, const KeyedItem *item) {
    return (item->key.words[prefix.word] - prefix.lowest) >> prefix.shift;
}

static void insertion_sort(KeyedItem *items, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        KeyedItem moving = items[i];
        uint32_t at = i;
        for (; at > 0 && key_is_less(&moving.key, &items[at - 1].key); at--)
            items[at] = items[at - 1];
        items[at] = moving;
    }
}

/* False when all the keys are the same. */
static bool find_prefix(const KeyedItem *items, uint32_t count, int bits, Prefix *prefix) {
    for (int word = 0; word < KEY_WORDS; word++) {
        uint64_t lowest = UINT64_MAX, highest = 0;
        for (const KeyedItem *item = items; item < items + count; item++) {
            lowest = item->key.words[word] < lowest ? item->key.words[word] : lowest;
            highest = item->key.words[word] > highest ? item->key.words[word] : highest;
        }
        if (lowest < highest) {
            *prefix = (Prefix){word, max_int(highest_bit(highest - lowest) + 1 - bits, 0), lowest};
            return true;
        }
    }
    return false;
}

/* The digit is the prefix's lowest bits. */
static void sort_by_digit(const KeyedItem *items, KeyedItem *sorted, uint32_t count, Prefix prefix, int bits) {
    uint32_t starts[(1 << MAX_DIGIT_BITS) + 1];
    uint64_t mask = low_bits(bits);
    memset(starts, 0, (mask + 2) * sizeof *starts);
    for (const KeyedItem *item = items; item < items + count; item++)
        starts[(prefix_of(prefix, item) & mask) + 1]++;
    for (size_t digit = 0; digit < mask; digit++)
        starts[digit + 1] += starts[digit];
    for (const KeyedItem *item = items; item < items + count; item++)
        sorted[starts[prefix_of(prefix, item) & mask]++] = *item;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level takes a byte or more of the key */
void sort_keyed_items(KeyedItem *items, KeyedItem *spare, uint32_t count) {
    if (count < MIN_RADIX_COUNT) {
        insertion_sort(items, count);
        return;
    }
    int digit_bits = min_int(highest_bit(count) / 2 + 3, MAX_DIGIT_BITS); /* two give several prefixes for each item */
    Prefix prefix;
    if (!find_prefix(items, count, 2 * digit_bits, &prefix))
        return;
    sort_by_digit(items, spare, count, prefix, digit_bits);
    sort_by_digit(spare, items, count, (Prefix){prefix.word, prefix.shift + digit_bits, prefix.lowest}, digit_bits);
    for (uint32_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && prefix_of(prefix, &items[end]) == prefix_of(prefix, &items[first]);)
            end++;
        if (end - first > 1)
            sort_keyed_items(items + first, spare, end - first);
    }
}
