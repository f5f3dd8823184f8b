#include "genes/junction_set.h"

#include <stdlib.h>
#include <string.h>

#include "bucket_order.h"

static int compare_ends(const Junction *a, const Junction *b, int side) {
    int64_t first = junction_end(a, side), second = junction_end(b, side);
    return first != second ? (first > second) - (first < second) : (a->length > b->length) - (a->length < b->length);
}

static int by_start(const void *first, const void *second) {
    return compare_ends(first, second, 0);
}

static int by_end(const void *first, const void *second) {
    return compare_ends(first, second, 1);
}

static size_t bin_of_start(const void *junction) {
    return (size_t)(junction_end(junction, 0) >> JUNCTION_BIN_SHIFT);
}

static size_t bin_of_end(const void *junction) {
    return (size_t)(junction_end(junction, 1) >> JUNCTION_BIN_SHIFT);
}

/* Returns how many are left. */
static size_t join_repeats(Junction *items, size_t count, const Reference *reference) {
    size_t kept = 0;
    for (size_t i = 0; i < count;) {
        Junction joined = items[i];
        for (; i < count && by_start(&joined, &items[i]) == 0; i++) {
            joined.strand |= items[i].strand;
            joined.is_annotated |= items[i].is_annotated;
            joined.outnumbers_copies |= items[i].outnumbers_copies;
            joined.support = (uint8_t)max_int(joined.support, items[i].support);
        }
        if (joined.strand != TRANSCRIPT_FORWARD && joined.strand != TRANSCRIPT_REVERSE)
            joined.strand = motif_strand(intron_motif(reference, joined.start, joined.length));
        items[kept++] = joined;
    }
    return kept;
}

static void fill_bins(uint32_t *bins, size_t bin_count, const Junction *items, size_t count, int side) {
    uint32_t item = 0;
    for (size_t bin = 0; bin < bin_count; bin++) {
        while (item < count && (size_t)(junction_end(&items[item], side) >> JUNCTION_BIN_SHIFT) < bin)
            item++;
        bins[bin] = item;
    }
}

bool junction_set_build(JunctionSet *set, Buffer *list, const Reference *reference, Error *error) {
    *set = (JunctionSet){0};
    size_t count = list->size / sizeof(Junction), bin_count = (size_t)(reference->length >> JUNCTION_BIN_SHIFT) + 2;
    if (count == 0)
        return true;
    if (!sort_by_buckets(list->data, count, (BucketOrder){sizeof(Junction), bin_count, bin_of_start, by_start}, error))
        return false;
    count = join_repeats((Junction *)list->data, count, reference);
    list->size = count * sizeof(Junction);
    set->bytes = 2 * (list->size + bin_count * sizeof(uint32_t));
    if (!(set->memory = allocate_in_huge_pages(set->bytes, error)))
        return false;
    set->table.count = (uint32_t)count;
    for (int side = 0; side < 2; side++) {
        Junction *items = memcpy(set->memory + side * list->size, list->data, list->size);
        uint32_t *bins = (uint32_t *)(set->memory + 2 * list->size) + side * bin_count;
        if (side == 1 &&
            !sort_by_buckets(items, count, (BucketOrder){sizeof *items, bin_count, bin_of_end, by_end}, error))
            return false;
        fill_bins(bins, bin_count, items, count, side);
        set->table.by_side[side] = (JunctionOrder){items, bins};
    }
    return true;
}

bool junction_set_copy(JunctionSet *copy, const JunctionSet *set, Device *device, Error *error) {
    *copy = (JunctionSet){.device = device, .bytes = set->bytes};
    if (set->table.count == 0)
        return true;
    if (!(copy->memory = device->allocate(device, set->bytes, error)))
        return false;
    copy->table.count = set->table.count;
    for (int side = 0; side < 2; side++) {
        const JunctionOrder *order = &set->table.by_side[side];
        copy->table.by_side[side] =
            (JunctionOrder){(const void *)(copy->memory + ((const char *)order->items - set->memory)),
                            (const void *)(copy->memory + ((const char *)order->bins - set->memory))};
    }
    device->copy(device, copy->memory, set->memory, set->bytes);
    return device->wait(device, error);
}

void junction_set_free(JunctionSet *set) {
    if (set->device)
        set->device->release(set->device, set->memory);
    else
        free(set->memory);
    device_free(set->device);
    *set = (JunctionSet){0};
}
