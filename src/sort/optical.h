/* Optical duplicates: pairs of one set that lie close together on one tile. Of each cluster, all but one count. */
#pragma once
#include "sort/location.h"

enum { MAX_OPTICAL_SET = 300000 }; /* Picard looks for none in a larger set */

/* A pair's place. Neighbours have the same read group, strand of read 1 and tile. */
typedef struct {
    uint32_t group_and_strand;
    Location location;
    uint32_t parent; /* in its cluster's tree */
} Spot;

/* Takes one set's spots, and O(n log n) time. Reorders the spots, whose parent needn't be set. */
uint32_t count_optical_duplicates(Spot *spots, uint32_t count, int max_distance);
