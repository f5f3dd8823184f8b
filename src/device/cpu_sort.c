/* Each group is sorted by itself. A group is a read's keys: most have a dozen, nearly all alike, and a few thousands.
 */
#include "cpu_sort.h"

#include <stdbool.h>
#include <stddef.h>

enum { INSERTION_RUN = 16 };

static void insertion_sort(const uint64_t *keys, uint64_t *sorted, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t at = i;
        for (; at > 0 && sorted[at - 1] > keys[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = keys[i];
    }
}

/* From both ends at once and without branches, which halves that differ by one key at most allow. */
static void merge_halves(const uint64_t *halves, uint64_t *merged, size_t count) {
    const uint64_t *left = halves, *right = halves + count / 2, *left_last = right - 1,
                   *right_last = halves + count - 1;
    for (size_t i = 0; i < count / 2; i++) {
        bool right_first = *right < *left;
        bool left_later = *left_last > *right_last;
        merged[i] = right_first ? *right : *left;
        merged[count - 1 - i] = left_later ? *left_last : *right_last;
        right += right_first;
        left += !right_first;
        left_last -= left_later;
        right_last -= !left_later;
    }
    if (count % 2)
        merged[count / 2] = left <= left_last ? *left : *right;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of the count */
static void merge_sort(const uint64_t *keys, uint64_t *sorted, uint64_t *scratch, size_t count) {
    if (count <= INSERTION_RUN) {
        insertion_sort(keys, sorted, count);
        return;
    }
    size_t half = count / 2;
    uint64_t *halves = scratch, *spare = sorted;
    merge_sort(keys, halves, spare, half);
    merge_sort(keys + half, halves + half, spare + half, count - half);
    merge_halves(halves, sorted, count);
}

void sort_groups(const uint64_t *keys, uint64_t *sorted, uint32_t count, int group_bit, uint64_t *scratch) {
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        /* Keys with no bit below the group's come first. Those are dropped hits, often nearly all. */
        uint64_t least = keys[first] >> group_bit << group_bit;
        uint32_t others = 0;
        for (; end < count && (keys[end] ^ least) >> group_bit == 0; end++) {
            sorted[end] = least;
            scratch[others] = keys[end];
            others += keys[end] != least;
        }
        merge_sort(scratch, sorted + end - others, scratch + others, others);
    }
}
