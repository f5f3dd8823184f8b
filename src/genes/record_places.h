/* Turns BAM records back into placements, as far as counting needs them. */
#pragma once
#include "batch/kept_results.h"

/* Replaces `kept` with the fragment that starts at `*records`, as two reads, and moves past it. A read 2 without its
 * mate is still the second. `has_mates` is as expression_add_records takes it. */
MUST_CHECK bool take_fragment(const char **records, const char *end, bool has_mates, KeptResults *kept, Error *error);
