/* Reading a platform unit's counts. */
#pragma once
#include "recalibration/error_cells.h"

/* Once all copies have been added up, and before the rates are read. */
void error_counts_settle(const ErrorCounts *counts);

ErrorRate rate_of_quality(const ErrorCounts *counts, int quality);

static inline ErrorRate rate_of_context(const ErrorCounts *counts, int quality, int context) {
    return (ErrorRate){counts->cells->by_context[OBSERVATIONS][quality][context],
                       counts->cells->by_context[ERRORS][quality][context]};
}

static inline ErrorRate rate_of_cycle(const ErrorCounts *counts, int quality, int cycle, int mate) {
    return (ErrorRate){cycle_row(counts, OBSERVATIONS, mate, quality)[cycle],
                       cycle_row(counts, ERRORS, mate, quality)[cycle]};
}
