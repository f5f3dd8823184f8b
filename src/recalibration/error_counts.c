#include "error_counts.h"

#include <stdlib.h>

static size_t size_with(int cycles) {
    return sizeof(ErrorCounts) + (size_t)cycles * sizeof(uint64_t[MATES][CYCLE_KINDS][QUALITIES]);
}

bool error_counts_reserve(ErrorCounts **counts, int cycles, Error *error) {
    if (*counts && (*counts)->cycles >= cycles)
        return true;
    size_t old_size = *counts ? size_with((*counts)->cycles) : 0;
    ErrorCounts *larger = realloc(*counts, size_with(cycles));
    if (!larger)
        return FAIL(error, "out of host memory while counting errors for recalibration; lower --sort-memory");
    memset((char *)larger + old_size, 0, size_with(cycles) - old_size);
    larger->cycles = cycles;
    *counts = larger;
    return true;
}

bool error_counts_add(ErrorCounts **total, const ErrorCounts *more, Error *error) {
    if (!error_counts_reserve(total, more->cycles, error))
        return false;
    ErrorCounts *sum = *total;
    for (int kind = 0; kind < COUNT_KINDS; kind++)
        for (int quality = MIN_RECALIBRATED_QUALITY; quality < QUALITIES; quality++) {
            for (int context = 0; context < CONTEXT_CODES; context++)
                sum->by_context[kind][quality][context] += more->by_context[kind][quality][context];
            for (int cycle = 0; cycle < more->cycles; cycle++)
                for (int mate = 0; mate < MATES; mate++)
                    sum->by_cycle[cycle][mate][kind][quality] += more->by_cycle[cycle][mate][kind][quality];
        }
    uint64_t reaching[MATES][QUALITIES] = {0};
    for (int cycle = more->cycles - 1; cycle >= 0; cycle--)
        for (int mate = 0; mate < MATES; mate++)
            for (int quality = MIN_RECALIBRATED_QUALITY; quality < QUALITIES; quality++) {
                reaching[mate][quality] += more->by_cycle[cycle][mate][EVEN_READS][quality];
                sum->by_cycle[cycle][mate][OBSERVATIONS][quality] += reaching[mate][quality];
            }
    return true;
}

ErrorRate rate_of_quality(const ErrorCounts *counts, int quality) {
    ErrorRate rate = {0};
    for (int context = 0; context < CONTEXT_CODES; context++) {
        rate.observations += counts->by_context[OBSERVATIONS][quality][context];
        rate.errors += counts->by_context[ERRORS][quality][context];
    }
    return rate;
}
