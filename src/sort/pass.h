/* One pass over a sort's parts. Threads read and process a part each, and whichever finds the next part of the file
 * ready commits it. */
#pragma once
#include "batch/sorted_part.h"

typedef struct PassPlan PassPlan;

/* Calls process_slice for each slice of the part, which has its number, its thread and its slot. */
typedef bool PartSource(void *sort, const PassPlan *plan, SortedPart *part, Error *error);

/* Borrows all that it points to. */
struct PassPlan {
    PartSource *read;
    void *sort;
    size_t part_count;
    int threads;
    const PartConsumer *consumers;
    int consumer_count;
    const char *activity; /* for the lines of progress */
};

MUST_CHECK bool process_slice(const PassPlan *plan, const SortedPart *slice, Error *error);
MUST_CHECK bool run_pass(const PassPlan *plan, Error *error);
