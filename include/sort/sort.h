/* Sorts BAM records by coordinate within a memory bound, and marks duplicates.
 *
 * It is a distribution sort. Threads distribute their records to bins by position, and the bins are kept packed, in
 * memory and then on disk. At the end, bins that are too large are split, and small ones are joined. Each resulting
 * part is sorted by itself, so nothing is merged and no step visits every record on one thread.
 *
 * The result doesn't depend on the order in which reads are added, so several runs' unsorted records give the file of
 * a single run. A record may be larger than the memory bound, and is then a part by itself. */
#pragma once
#include "batch/card_piece.h"
#include "batch/duplicates.h"
#include "batch/sorted_part.h"
#include "index/reference.h"
#include "sort/sort_card.h"
#include "support/buffer.h"

#define MIN_SORT_MEMORY ((size_t)1 << 20)

typedef enum { UMI_DIRECTIONAL, UMI_CLUSTER } UmiMethod;

enum { DEFAULT_UMI_DISTANCE = 1, MAX_UMI_DISTANCE = 4 };

typedef struct {
    bool are_compared; /* in duplicate marking, which then writes MI */
    bool are_in_names; /* and the sort copies them to RX, where they otherwise are already */
    int distance;
    UmiMethod method;
} UmiOptions;

typedef struct {
    size_t memory;      /* in bytes */
    const char *folder; /* for temporary files */
    SortCard *card;     /* borrowed; or NULL, and then the host sorts */
    bool mark_duplicates;
    int optical_distance;     /* in pixels */
    bool bisulfite;           /* reads of different treated strands, by their tags, are never duplicates */
    bool has_short_molecules; /* as in Assay */
    UmiOptions umis;
} SortOptions;

typedef struct RecordSort RecordSort;

/* Whether temporary files can be made in `folder`. */
MUST_CHECK bool sort_check_folder(const char *folder, Error *error);

/* `header` is SAM's text, ending in a NUL, and gives the libraries. `reserved` is how many bytes the consumers will
 * hold for each byte of a part. Borrows the folder's name and the reference. The caller owns the result. */
MUST_CHECK RecordSort *sort_new(const SortOptions *options, const Reference *reference, const char *header, int threads,
                                int reserved, Error *error);
void sort_free(RecordSort *sort);

/* Takes records in the unsorted output's order: a read's primary record first, and both mates in one call, read 1
 * first. Reads are numbered from `*next_read`, which is advanced. Their numbers must be unique, and decide only between
 * reads of the same name. RECORD_SLACK must follow them. No two calls may run with the same `thread` at once.
 *
 * A paired read without its mate takes a call of its own, and the number that the mate would have stays unused. So do
 * records without their primary one, which count as read 0's; no read may then have that number. */
MUST_CHECK bool sort_add(RecordSort *sort, int thread, const char *records, size_t size, uint64_t *next_read,
                         Error *error);

/* The same for records that a card has. */
MUST_CHECK bool sort_add_piece(RecordSort *sort, int thread, const CardPiece *piece, uint64_t *next_read, Error *error);

/* As device_load_kernel, for every stage of a sort. */
void sort_load_stages(Device *device);

/* After the last sort_add: finds the duplicates, and cuts the records into parts. */
MUST_CHECK bool sort_finish(RecordSort *sort, Error *error);

size_t sort_part_count(const RecordSort *sort);
uint64_t sort_spilled_bytes(const RecordSort *sort);
uint32_t sort_longest_read(const RecordSort *sort);

/* NULL unless duplicates are marked. */
const DuplicateCounts *sort_duplicate_counts(const RecordSort *sort);

/* After sort_finish: hands every part to the consumers, on the sort's threads. Each pass reads and sorts the parts
 * anew. `activity` starts the lines of progress, as in "writing sorted records". */
MUST_CHECK bool sort_pass(RecordSort *sort, const PartConsumer *consumers, int consumer_count, const char *activity,
                          Error *error);

/* A cheaper pass, for a consumer that needs no order within a part. */
MUST_CHECK bool sort_scan(RecordSort *sort, const PartConsumer *consumer, const char *activity, Error *error);
