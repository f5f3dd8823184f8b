/* One pass over a sort's parts. Threads load and process a part each, and whichever finds the next part of the file
 * ready commits it. */
#pragma once
#include "batch/sorted_part.h"

/* Sets the records of the part, which has its number and its thread. */
typedef bool PartLoader(void *sort, SortedPart *part, Error *error);

/* Borrows all that it points to. */
typedef struct {
    PartLoader *load;
    void *sort;
    size_t part_count;
    int threads;
    const PartConsumer *consumers;
    int consumer_count;
    const char *activity; /* for the lines of progress */
} PassPlan;

MUST_CHECK bool run_pass(const PassPlan *plan, Error *error);
