/* Optical duplicates: pairs of one set that lie close together on one tile. Of each cluster, all but one count. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { MAX_OPTICAL_SET = 300000 }; /* Picard looks for none in a larger set */

typedef struct {
    uint64_t surface; /* the same for pairs that may be neighbours: set, strand of read 1, read group and tile */
    uint16_t x, y, column, library;
    uint32_t parent; /* in its cluster's tree */
} Spot;

/* Calls `found` for each optical duplicate. Reorders the spots, whose column and parent needn't be set. */
void find_optical_duplicates(Spot *spots, size_t count, int max_distance, void (*found)(void *context, int library),
                             void *context);
