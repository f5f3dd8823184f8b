/* Where on the flow cell a read was, as its name tells. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int32_t tile, x, y;
} Location;

/* A name has at most 254 letters, as in BAM.
 *
 * Illumina's names have five or seven fields between colons, of which these are the last three. A UMI may follow, in a
 * field of its own or joined to y. False for any other name, and for a number that doesn't fit. */
bool parse_location(const char *name, Location *location);
