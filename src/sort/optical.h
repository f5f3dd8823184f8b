/* Optical duplicates: pairs of one set that lie close together on one tile. Of each cluster, all but one count. */
#pragma once
#include <stddef.h>

#include "location.h"

enum { MAX_OPTICAL_SET = 300000 }; /* Picard looks for none in a larger set */

/* A pair's place. Neighbours have the same set, read group, strand of read 1 and tile. */
typedef struct {
    uint32_t set;
    uint16_t group_and_strand, library;
    Location location;
    uint32_t parent; /* in its cluster's tree */
} Spot;

/* Calls `found` for each optical duplicate, in O(n log n) time. Reorders the spots, whose parent needn't be set. */
void find_optical_duplicates(Spot *spots, size_t count, int max_distance, void (*found)(void *context, int library),
                             void *context);
