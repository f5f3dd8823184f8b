/* What the counts show to be wrong with recalibrating this library at all. */
#pragma once
#include "error_counts.h"

/* `counts` has the settled counts of each unit. Lesser doubts draw warnings. */
MUST_CHECK bool check_counted_library(const ErrorCounts *counts, size_t units, uint32_t longest_read, Error *error);
