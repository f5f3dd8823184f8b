/* Some bins' records, listed with a key each. They are sorted while still packed, and so take little memory. */
#pragma once
#include "record_bins.h"

/* One thread's. Zeroed, it is ready. */
typedef struct {
    Buffer blocks; /* of PackedBlock */
    Buffer stored; /* those that were on disk */
    uint32_t count;
    size_t largest_block; /* when unpacked */
    Pages memory;         /* for listing on the host */
} PackedList;

void packed_list_free(PackedList *list);

static inline uint32_t packed_block_count(const PackedList *list) {
    return (uint32_t)(list->blocks.size / sizeof(PackedBlock));
}

/* Finds the blocks of the bins from `first` to before `end`. */
MUST_CHECK bool packed_list_gather(PackedList *list, const Bins *bins, const Bin *first, const Bin *end, Error *error);

/* A list's place on a device. */
typedef struct {
    Device *device;
    SortWork work;
    void *scratch;
} Listing;

/* Takes the listing's arrays, but for its blocks. The arena is left exhausted if they don't fit. */
void listing_take_arrays(Listing *listing, const PackedList *list, Arena *arena);

/* For a listing on the CPU: gives it those arrays, and the blocks where they are. */
MUST_CHECK bool listing_start_on_host(Listing *listing, PackedList *list, Error *error);

/* Queues the stages that leave the work's records in its order, with their starts. */
void listing_queue_sorting(Listing *listing, const PackedList *list);
