/* One pass over a sort's parts. Threads read and process a part each, and whichever finds the next part of the file
 * ready commits it. */
#pragma once
#include "batch/sorted_part.h"

typedef struct PassPlan PassPlan;

/* Gives each slice of the part to the two functions below. The part has its number, its thread and its slot. */
typedef bool PartSource(void *context, const PassPlan *plan, SortedPart *part, Error *error);

/* Borrows all that it points to. */
struct PassPlan {
    PartSource *read;
    void *context;
    size_t part_count;
    int threads;
    const PartConsumer *consumers;
    int consumer_count;
    const char *activity; /* for the lines of progress */
};

/* Whether any consumer has a `process`, and whether any adds a tag. */
bool pass_needs_host(const PassPlan *plan);
bool pass_adds_tag(const PassPlan *plan);

void queue_consumers_stages(const PassPlan *plan, const DeviceSlice *slice);
MUST_CHECK bool process_slice(const PassPlan *plan, const SortedPart *slice, Error *error);

MUST_CHECK bool run_pass(const PassPlan *plan, Error *error);
