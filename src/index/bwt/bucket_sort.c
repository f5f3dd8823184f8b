#include "bucket_sort.h"

#include <string.h>

#include "consensus.h"
#include "support/prefetch.h"

enum {
    INSERTION_LIMIT = 48, /* up to here, a radix pass spends more on its counters than on the items */
    LARGE_DIGIT_BITS = 9, /* three passes sort a key, and the counters stay in the first cache */
    SMALL_DIGIT_BITS = 7,
    SMALL_SORT_LIMIT = 512,
    COMPARISON_LIMIT = 4, /* so few suffixes are compared outright, without new keys */
    /* Ties that outlast this many bases are in long repeats, where another key splits off very few. */
    MAX_KEY_DEPTH = 80,
    PARTITION_LIMIT = 256, /* more are likely a tandem repeat, which suits merging */
    PREFETCH_DISTANCE = 32,
};

static void insertion_sort(uint64_t *items, size_t count, int low_bit) {
    for (size_t i = 1; i < count; i++) {
        uint64_t item = items[i];
        size_t j = i;
        for (; j > 0 && items[j - 1] >> low_bit > item >> low_bit; j--)
            items[j] = items[j - 1];
        items[j] = item;
    }
}

static void radix_pass(const uint64_t *from, uint64_t *to, size_t count, int shift, int bits) {
    size_t starts[1 << LARGE_DIGIT_BITS], mask = ((size_t)1 << bits) - 1;
    memset(starts, 0, (mask + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[from[i] >> shift & mask]++;
    for (size_t digit = 0, total = 0; digit <= mask; digit++) {
        size_t size = starts[digit];
        starts[digit] = total;
        total += size;
    }
    for (size_t i = 0; i < count; i++)
        to[starts[from[i] >> shift & mask]++] = from[i];
}

static void radix_sort(uint64_t *items, uint64_t *scratch, size_t count, int low_bit) {
    uint64_t differing = 0, *from = items, *to = scratch;
    for (size_t i = 1; i < count; i++)
        differing |= items[i] ^ items[0];
    int bits = count <= SMALL_SORT_LIMIT ? SMALL_DIGIT_BITS : LARGE_DIGIT_BITS;
    for (int shift = low_bit; shift < 64 && differing >> shift; shift += bits) {
        radix_pass(from, to, count, shift, bits);
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}

/* In a tandem repeat nearly all items have one key, and a radix pass would wait on one counter. So only the others are
 * sorted, and then put on either side. */
static void sort_around_key(uint64_t *items, uint64_t *scratch, size_t count, int low_bit, uint64_t key) {
    size_t equal = 0, others = 0, lower = 0;
    for (size_t i = 0; i < count; i++) {
        if (items[i] >> low_bit == key) {
            items[equal++] = items[i];
        } else {
            lower += items[i] >> low_bit < key;
            scratch[others++] = items[i];
        }
    }
    radix_sort(scratch, items + equal, others, low_bit);
    memmove(items + lower, items, equal * sizeof *items);
    memcpy(items, scratch, lower * sizeof *items);
    memcpy(items + lower + equal, scratch + lower, (others - lower) * sizeof *items);
}

void sort_by_high_bits(uint64_t *items, uint64_t *scratch, size_t count, int low_bit) {
    if (count <= INSERTION_LIMIT) {
        insertion_sort(items, count, low_bit);
        return;
    }
    uint64_t key = items[count / 2] >> low_bit;
    if (items[count / 4] >> low_bit == key && items[count - count / 4] >> low_bit == key)
        sort_around_key(items, scratch, count, low_bit, key);
    else
        radix_sort(items, scratch, count, low_bit);
}

static int compare_items(const Text *text, uint64_t a, uint64_t b, uint64_t depth) {
    return compare_suffixes(text, suffix_position(a), suffix_position(b), depth);
}

/* Suffixes a fixed step apart that share a step's bases compare as their successors do, so one comparison orders them
 * all. Returns whether the items were such a chain. */
static bool sort_chain(const Text *text, uint64_t *items, size_t count, uint64_t depth) {
    uint64_t step = suffix_position(items[1]) - suffix_position(items[0]);
    if (!text->ranks || step > depth)
        return false;
    for (size_t i = 2; i < count; i++)
        if (suffix_position(items[i]) - suffix_position(items[i - 1]) != step)
            return false;
    if (compare_items(text, items[0], items[1], depth) > 0)
        for (size_t i = 0, j = count - 1; i < j; i++, j--) {
            uint64_t item = items[i];
            items[i] = items[j];
            items[j] = item;
        }
    return true;
}

/* Items come in text order, in which a tandem repeat's suffixes only rise or only fall. Testing for those two cases
 * sorts them in linear time. */
static void merge_sort(const Text *text, uint64_t *items, uint64_t *scratch, size_t count, uint64_t depth) {
    if (count < 2 || sort_chain(text, items, count, depth))
        return;
    size_t half = count / 2;
    merge_sort(text, items, scratch, half, depth);
    merge_sort(text, items + half, scratch, count - half, depth);
    if (compare_items(text, items[half - 1], items[half], depth) <= 0)
        return;
    bool falling = count == 2 || compare_items(text, items[count - 1], items[0], depth) < 0;
    memcpy(scratch, items, half * sizeof *items);
    size_t left = 0, right = half, out = 0;
    while (left < half && right < count)
        items[out++] =
            falling || compare_items(text, items[right], scratch[left], depth) < 0 ? items[right++] : scratch[left++];
    memcpy(items + out, scratch + left, (half - left) * sizeof *items);
}

/* The index keeps only the base before a suffix, unless it is sampled. So unsampled suffixes with the same base before
 * them may stay in any order. Gives an item whose place does matter, from the middle on, or else `count`. */
static size_t distinct_item(const uint64_t *items, size_t count) {
    for (size_t i = count / 2, left = count; left > 0; left--, i = i + 1 < count ? i + 1 : 0)
        if (is_sampled(items[i]) || base_before(items[i]) != base_before(items[0]))
            return i;
    return count;
}

static void prefetch_rank(const Text *text, uint64_t position, uint64_t other) {
    prefetch(&text->ranks[cover_index(text, position + cover_reach(text, position, other))]);
}

/* A quicksort around the items whose places matter, and no further. Needs ranks. */
static void place_distinct_items(const Text *text, uint64_t *items, uint64_t *scratch, size_t count, uint64_t depth) {
    for (size_t chosen = 0; count > 1 && (chosen = distinct_item(items, count)) < count;) {
        uint64_t pivot = items[chosen];
        size_t lower = 0, higher = 0;
        items[chosen] = items[count - 1];
        for (size_t i = 0; depth >= COVER_PERIOD && i < count - 1; i++)
            prefetch_rank(text, suffix_position(items[i]), suffix_position(pivot));
        for (size_t i = 0; i < count - 1; i++) {
            bool is_lower = compare_suffixes(text, suffix_position(items[i]), suffix_position(pivot), depth) < 0;
            items[lower] = scratch[higher] = items[i];
            lower += is_lower;
            higher += !is_lower;
        }
        items[lower] = pivot;
        memcpy(items + lower + 1, scratch, higher * sizeof *items);
        place_distinct_items(text, items + lower + 1, scratch, higher, depth);
        count = lower;
    }
}

static void sort_by_comparing(const Text *text, uint64_t *items, uint64_t *scratch, size_t count, uint64_t depth) {
    if (text->ranks && count <= PARTITION_LIMIT) {
        place_distinct_items(text, items, scratch, count, depth);
        return;
    }
    merge_sort(text, items, scratch, count, depth);
    for (size_t i = 1; !text->ranks && i < count; i++)
        if (compare_items(text, items[i - 1], items[i], depth) == 0)
            items[i] |= ITEM_TIED;
}

static bool same_key(uint64_t a, uint64_t b) {
    return (a ^ b) >> SUFFIX_BITS == 0;
}

static void prefetch_bases(const Text *text, uint64_t item, uint64_t depth) {
    prefetch(&text->words[(suffix_position(item) + depth) / WORD_BASES]);
}

static uint64_t item_bases(const Text *text, uint64_t item, uint64_t depth) {
    return text_key(text, suffix_position(item) + depth);
}

/* For near-identical copies. Comparisons would read each one's text many times, and this reads it once. */
static void sort_by_departure(const Text *text, uint64_t *items, uint64_t *scratch, size_t count, uint64_t depth) {
    if (count <= COMPARISON_LIMIT || depth >= COVER_PERIOD) {
        sort_by_comparing(text, items, scratch, count, depth);
        return;
    }
    if ((text->ranks && distinct_item(items, count) == count) || sort_chain(text, items, count, depth))
        return;
    key_by_departure(text, items, count);
    sort_by_high_bits(items, scratch, count, SUFFIX_BITS);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && same_key(items[first], items[end]))
            end++;
        if (end - first > 1)
            sort_by_departure(text, items + first, scratch, end - first, departure_depth(items[first] >> SUFFIX_BITS));
    }
}

/* A guess from three of them. */
static bool are_near_identical(const Text *text, const uint64_t *items, size_t count, uint64_t depth) {
    uint64_t bases = item_bases(text, items[0], depth);
    return item_bases(text, items[count / 2], depth) == bases && item_bases(text, items[count - 1], depth) == bases;
}

/* The items share `depth` bases, and are keyed by those that follow. */
static void refine(const Text *text, uint64_t *items, uint64_t *scratch, size_t count, uint64_t depth) {
    sort_by_high_bits(items, scratch, count, SUFFIX_BITS);
    depth += ITEM_KEY_BASES;
    for (size_t first = 0, end = 0; first < count; first = end) {
        do {
            size_t ahead = ++end + PREFETCH_DISTANCE;
            if (ahead + 1 < count &&
                (same_key(items[ahead - 1], items[ahead]) || same_key(items[ahead], items[ahead + 1])))
                prefetch_bases(text, items[ahead], depth);
        } while (end < count && same_key(items[first], items[end]));
        if (end - first == 1)
            continue;
        if (end - first <= COMPARISON_LIMIT || depth >= MAX_KEY_DEPTH ||
            are_near_identical(text, items + first, end - first, depth)) {
            sort_by_departure(text, items + first, scratch, end - first, depth);
            continue;
        }
        for (size_t i = first; i < end; i++)
            items[i] = keyed_item(text, items[i], depth);
        refine(text, items + first, scratch, end - first, depth);
    }
}

void sort_bucket(const Text *text, uint64_t *items, uint64_t *scratch, size_t count) {
    refine(text, items, scratch, count, BUCKET_BASES);
}
