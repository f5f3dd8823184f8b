/* How many bases one platform unit has for each covariate, and how many of them differ from the reference. */
#pragma once
#include "covariates.h"

enum { OBSERVATIONS, ERRORS, COUNT_KINDS };

/* A thread may count a whole read as of one quality, under its last cycle, and correct OBSERVATIONS where it isn't.
 * error_counts_add turns those reads into observations. */
enum { EVEN_READS = COUNT_KINDS, CYCLE_KINDS };

/* Quality 0 takes the bases that don't count, which spares the loops a branch. */
typedef struct {
    int cycles;
    uint64_t by_context[COUNT_KINDS][QUALITIES][CONTEXT_CODES];
    uint64_t by_cycle[]; /* rows of `cycles`, so that the few qualities in use take few cache lines */
} ErrorCounts;

typedef struct {
    uint64_t observations, errors;
} ErrorRate;

/* Makes room for so many cycles. `*counts` starts as NULL, and the caller frees it. */
MUST_CHECK bool error_counts_reserve(ErrorCounts **counts, int cycles, Error *error);
MUST_CHECK bool error_counts_add(ErrorCounts **total, const ErrorCounts *more, Error *error);

/* Where a row of `by_cycle` starts. Those of one kind and mate follow each other. */
static inline ptrdiff_t cycle_row(const ErrorCounts *counts, int kind, int mate, int quality) {
    return (ptrdiff_t)((kind * MATES + mate) * QUALITIES + quality) * counts->cycles;
}

ErrorRate rate_of_quality(const ErrorCounts *counts, int quality);

static inline ErrorRate rate_of_context(const ErrorCounts *counts, int quality, int context) {
    return (ErrorRate){counts->by_context[OBSERVATIONS][quality][context],
                       counts->by_context[ERRORS][quality][context]};
}

static inline ErrorRate rate_of_cycle(const ErrorCounts *counts, int quality, int cycle, int mate) {
    return (ErrorRate){counts->by_cycle[cycle_row(counts, OBSERVATIONS, mate, quality) + cycle],
                       counts->by_cycle[cycle_row(counts, ERRORS, mate, quality) + cycle]};
}
