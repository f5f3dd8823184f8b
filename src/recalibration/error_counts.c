#include "error_counts.h"

void error_counts_settle(const ErrorCounts *counts) {
    for (int mate = 0; mate < MATES; mate++)
        for (int quality = MIN_RECALIBRATED_QUALITY; quality < QUALITIES; quality++) {
            uint64_t in_runs = 0;
            for (int cycle = 0; cycle < counts->cycles; cycle++) {
                in_runs += cycle_row(counts, STEPS, mate, quality)[cycle];
                cycle_row(counts, OBSERVATIONS, mate, quality)[cycle] += in_runs;
            }
        }
}

ErrorRate rate_of_quality(const ErrorCounts *counts, int quality) {
    ErrorRate rate = {0};
    for (int context = 0; context <= NO_CONTEXT; context++) {
        rate.observations += rate_of_context(counts, quality, context).observations;
        rate.errors += rate_of_context(counts, quality, context).errors;
    }
    return rate;
}
