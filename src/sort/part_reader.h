/* Gets a part's records out of its bins, on a card or on the host. They are sorted while still packed, and unpacked a
 * slice at a time, so all consumers of a pass find a slice in the cache. */
#pragma once
#include "card_seats.h"
#include "marker.h"
#include "packed_list.h"
#include "pass.h"

/* One thread's. Zeroed, it is ready. */
typedef struct {
    PackedList list;
    Pages slices;           /* two, when the host unpacks */
    Buffer starts, records; /* the host's copy of the first, and a pointer to each of a slice's records */
} PartReader;

void part_reader_free(PartReader *reader);

/* Borrows all that it points to. */
typedef struct {
    const RecordBins *bins;
    const Bin *first, *end;
    PartReader *reader;
    Marker *marker; /* or NULL */
    RecordOrder order;
    SortCard *card;                     /* NULL unless its shelf is stocked for this pass */
    const uint64_t *marks, *card_marks; /* the marker's, and their copy on that shelf */
    const Baseline *card_baselines;     /* a copy of the bins' */
} PartBins;

/* Gives the part's slices to the plan's consumers. */
MUST_CHECK bool read_part(const PartBins *from, const PassPlan *plan, SortedPart *part, Error *error);
