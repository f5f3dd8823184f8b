/* The one way to the sorted records. The sort cuts them into parts, which one after another are the sorted file, and a
 * pass hands every part to each of a list of consumers. Whatever must see all records before the first is written is a
 * consumer in an earlier pass. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/error.h"

/* A thread works on one part while another of its parts waits, so a slow part or write doesn't stop the others. */
enum { PART_SLOTS_A_THREAD = 2 };

/* A slice of a part: some of its records, few enough to stay in the cache. They last only while it is being processed.
 * Where parts and slices end depends on the memory and the threads, and may be between two records of one position. */
typedef struct {
    size_t number;                     /* in the file's order, from 0 */
    uint64_t first_record, end_record; /* of the whole part, numbered in the file's order from 0 */
    int thread;                        /* for working memory: no two parts are processed on the same one at once */
    int slot; /* for results: the part's alone until it is committed; below PART_SLOTS_A_THREAD times the threads */
    char **records; /* BAM, with their duplicate flags set */
    size_t count;
    bool is_first, is_last;  /* of the part's slices */
    struct RecordRoom *room; /* for part_set_tag */
} SortedPart;

/* Any step may be NULL. Each is called for a pass's consumers in their order, and the first failure ends the pass. */
typedef struct {
    void *context; /* borrowed */

    /* On many threads at once, for parts in no order, but for a part's slices in theirs. It may change a record's bytes
     * in place, but for its position, and add tags with part_set_tag. The consumers after it in this pass see that; a
     * later pass gets the records unchanged. */
    bool (*process)(void *context, const SortedPart *part, Error *error);

    /* For one processed part at a time, in the file's order, on any thread. */
    bool (*commit)(void *context, int slot, Error *error);

    /* On the caller's thread, once every part is committed. */
    bool (*finish)(void *context, Error *error);

} PartConsumer;
