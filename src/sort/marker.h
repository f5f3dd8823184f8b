/* Duplicate marking, apart from the sort's records: signatures are distributed to bins of their own by a hash of
 * their ends, and the result is a bit for each read. So mates needn't meet again, wherever they lie. */
#pragma once
#include "batch/duplicates.h"
#include "batch/group_table.h"
#include "batch/umi.h"
#include "bins.h"
#include "index/reference.h"
#include "molecule_ids.h"
#include "sort/sort.h"
#include "sort/template_ends.h"

typedef struct Marker Marker;

enum { END_FILTER_DIVISOR = 64 }; /* a marker takes at most this part of the sort's memory besides its blocks */

/* `header` is as in sort_new. Borrows the table and the reference. The caller owns the result. */
MUST_CHECK Marker *marker_new(const SortResources *resources, const Reference *reference, const char *header,
                              const SortOptions *options, size_t block_memory, Error *error);
void marker_free(Marker *marker);

const GroupTable *marker_groups(const Marker *marker);

/* A template as it enters. */
typedef struct {
    const TemplateEnds *ends;
    uint64_t first_read;
    size_t group;       /* by marker_groups */
    const UmiText *umi; /* needed only if they are compared */
} MarkedTemplate;

/* With UMIs, writes its MI to `molecule` unless it is unmapped. A thread's last template must be followed by
 * marker_flush. */
MUST_CHECK bool marker_add(Marker *marker, int thread, MarkedTemplate template, char molecule[MOLECULE_TAG_SIZE],
                           Error *error);
MUST_CHECK bool marker_flush(Marker *marker, int thread, Error *error);
MUST_CHECK bool marker_finish(Marker *marker, Error *error);

/* After marker_finish: returns the marks that SortWork takes, and their size in bytes. Each pass flags every record
 * again, so this also restarts the counts of flagged records. */
const uint64_t *marker_start_pass(Marker *marker, size_t *size);

/* For records that have been flagged by those: corrects MI, and counts. `first_number` is the first's in the sorted
 * file. Threads may call it at once. */
void marker_complete(Marker *marker, char *const *records, size_t count, uint64_t first_number);
void marker_end_pass(Marker *marker);

const DuplicateCounts *marker_counts(const Marker *marker);
