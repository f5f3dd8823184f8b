/* Gets a part's records out of its bins. Each bin's are sorted while still packed, and unpacked a slice at a time, so
 * all consumers of a pass find a slice in the cache. */
#pragma once
#include "batch/part_tags.h"
#include "marker.h"
#include "packed_list.h"
#include "pass.h"

/* One thread's. Zeroed, it is ready. */
typedef struct {
    PackedList list;
    Pages items, records; /* the slice's, unpacked, and a pointer to each */
    RecordRoom room;
} PartReader;

void part_reader_free(PartReader *reader);

/* Borrows all that it points to. */
typedef struct {
    const Bins *bins;
    const Bin *first, *end;
    Marker *marker; /* or NULL */
    PartReader *reader;
} PartBins;

/* These give the part's slices to the plan's consumers: the first in order, and the second as the blocks come. */
MUST_CHECK bool read_sorted_part(const PartBins *from, const PassPlan *plan, SortedPart *part, Error *error);
MUST_CHECK bool scan_part(const PartBins *from, const PassPlan *plan, SortedPart *part, Error *error);
