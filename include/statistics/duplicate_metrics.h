/* What Picard's MarkDuplicates works out from the counts of duplicates. */
#pragma once
#include <stdio.h>

#include "batch/duplicates.h"

/* The number of distinct molecules that the pairs were drawn from, or 0 when there are no duplicates to tell by. */
uint64_t estimate_library_size(const LibraryCounts *counts);

/* Picard's metrics file. `sample` must be one word. */
void print_duplicate_metrics(FILE *file, const DuplicateCounts *counts, const char *sample);
