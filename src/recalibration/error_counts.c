#include "error_counts.h"

#include <stdlib.h>

enum { CYCLE_ROWS = CYCLE_KINDS * MATES * QUALITIES, CYCLES_A_GROWTH = 32 };

bool error_counts_reserve(ErrorCounts **counts, int cycles, Error *error) {
    ErrorCounts *old = *counts;
    if (old && old->cycles >= cycles)
        return true;
    cycles = (cycles + CYCLES_A_GROWTH - 1) / CYCLES_A_GROWTH * CYCLES_A_GROWTH;
    ErrorCounts *larger = calloc(1, sizeof *larger + (size_t)cycles * CYCLE_ROWS * sizeof(uint64_t));
    if (!larger)
        return FAIL(error, "out of host memory while counting errors for recalibration; lower --sort-memory");
    larger->cycles = cycles;
    if (old) {
        memcpy(larger->by_context, old->by_context, sizeof old->by_context);
        for (ptrdiff_t row = 0; row < CYCLE_ROWS; row++)
            memcpy(larger->by_cycle + row * cycles, old->by_cycle + row * old->cycles,
                   (size_t)old->cycles * sizeof(uint64_t));
    }
    free(old);
    *counts = larger;
    return true;
}

static void add_cycles(ErrorCounts *sum, const ErrorCounts *more, int mate, int quality) {
    uint64_t even_reads = 0; /* that reach the cycle */
    for (int cycle = more->cycles - 1; cycle >= 0; cycle--) {
        ErrorRate rate = rate_of_cycle(more, quality, cycle, mate);
        even_reads += more->by_cycle[cycle_row(more, EVEN_READS, mate, quality) + cycle];
        sum->by_cycle[cycle_row(sum, OBSERVATIONS, mate, quality) + cycle] += rate.observations + even_reads;
        sum->by_cycle[cycle_row(sum, ERRORS, mate, quality) + cycle] += rate.errors;
    }
}

bool error_counts_add(ErrorCounts **total, const ErrorCounts *more, Error *error) {
    if (!error_counts_reserve(total, more->cycles, error))
        return false;
    for (int quality = MIN_RECALIBRATED_QUALITY; quality < QUALITIES; quality++) {
        for (int kind = 0; kind < COUNT_KINDS; kind++)
            for (int context = 0; context < CONTEXT_CODES; context++)
                (*total)->by_context[kind][quality][context] += more->by_context[kind][quality][context];
        for (int mate = 0; mate < MATES; mate++)
            add_cycles(*total, more, mate, quality);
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
