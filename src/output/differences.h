/* NM and MD, as samtools calmd gives them: letters match when they are the same and not N. */
#pragma once
#include "batch/placement.h"
#include "index/index.h"

/* The most characters that an alignment's MD can have. */
size_t differences_bound(const uint32_t *cigar, int cigar_length);

/* `letters` is the whole read on the placement's strand, with READ_TEXT_SLACK. Writes MD's text at `out`, sets
 * `*distance` to NM, and returns the text's end. */
char *put_differences(char *out, const Index *index, const Placement *placement, const uint32_t *cigar,
                      const char *letters, int *distance);
