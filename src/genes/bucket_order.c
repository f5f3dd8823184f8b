#include "bucket_order.h"

#include <stdlib.h>
#include <string.h>

/* `starts` is zeroed, and has one more than the buckets. */
static void deal_out(const char *items, size_t count, BucketOrder order, char *dealt, size_t *starts) {
    size_t size = order.item_size;
    for (size_t i = 0; i < count; i++)
        starts[order.bucket_of(items + i * size)]++;
    for (size_t bucket = 0; bucket < order.bucket_count; bucket++) /* for now, they are the ends */
        starts[bucket + 1] += starts[bucket];
    for (size_t i = count; i-- > 0;)
        memcpy(dealt + --starts[order.bucket_of(items + i * size)] * size, items + i * size, size);
}

bool sort_by_buckets(void *items, size_t count, BucketOrder order, Error *error) {
    size_t size = order.item_size, *starts = allocate_zeroed(order.bucket_count + 1, sizeof *starts, error);
    char *dealt = starts ? allocate_zeroed(count, size, error) : NULL;
    bool ok = dealt != NULL;
    if (ok) {
        deal_out(items, count, order, dealt, starts);
        for (size_t bucket = 0; bucket < order.bucket_count; bucket++)
            if (starts[bucket + 1] - starts[bucket] > 1)
                qsort(dealt + starts[bucket] * size, starts[bucket + 1] - starts[bucket], size, order.compare);
        memcpy(items, dealt, count * size);
    }
    free(starts);
    free(dealt);
    return ok;
}
