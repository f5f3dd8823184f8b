/* What is worked out from the counters. A figure with nothing to rest on is NaN. */
#pragma once
#include "statistics/statistics.h"

typedef struct {
    size_t count; /* up to the last cycle with an aligned base */
    uint64_t aligned[MAX_READ_LENGTH];
    double rates[MAX_READ_LENGTH];
} Cycles;

double ratio(uint64_t part, uint64_t whole);

/* `mate` is 0 or 1. */
void find_cycles(const Counters *counters, int mate, Cycles *cycles);
double mismatch_rate(const Counters *counters);

/* The smallest insert that `share` of the pairs don't exceed, or 0 with no pairs. */
int insert_quantile(const Counters *counters, double share);
double median_insert(const Counters *counters);

double converted_share(Cytosines cytosines);

/* Of the Cs outside CpG, which few animals methylate. */
double conversion_rate(const Counters *counters);
