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
    uint64_t by_cycle[][MATES][CYCLE_KINDS][QUALITIES];
} ErrorCounts;

typedef struct {
    uint64_t observations, errors;
} ErrorRate;

/* Makes room for so many cycles. `*counts` starts as NULL, and the caller frees it. */
MUST_CHECK bool error_counts_reserve(ErrorCounts **counts, int cycles, Error *error);
MUST_CHECK bool error_counts_add(ErrorCounts **total, const ErrorCounts *more, Error *error);

ErrorRate rate_of_quality(const ErrorCounts *counts, int quality);

static inline ErrorRate rate_of_context(const ErrorCounts *counts, int quality, int context) {
    return (ErrorRate){counts->by_context[OBSERVATIONS][quality][context],
                       counts->by_context[ERRORS][quality][context]};
}

static inline ErrorRate rate_of_cycle(const ErrorCounts *counts, int quality, int cycle, int mate) {
    const uint64_t (*kinds)[QUALITIES] = counts->by_cycle[cycle][mate];
    return (ErrorRate){kinds[OBSERVATIONS][quality], kinds[ERRORS][quality]};
}
