/* From counts of errors to qualities. */
#pragma once
#include <math.h>

#include "error_counts.h"

/* The likeliest whole quality, given the counts and a narrow prior about `prior`. */
int empirical_quality(ErrorRate rate, double prior);

typedef struct {
    ErrorRate rate;
    double reported; /* the quality of the mean error rate that the sequencer states, as the table rounds it */
} UnitSummary;

UnitSummary summarize_unit(const ErrorCounts *counts);

/* The table's map from each quality to one of `levels`, for ApplyBQSR's --quantize-quals. `histogram` has the number of
 * bases of each empirical quality. */
void quantize_qualities(const uint64_t histogram[QUALITIES], int levels, int map[QUALITIES]);

static inline double error_chance(double quality) {
    return pow(10, quality / -10);
}
