/* How many bases one platform unit has for each covariate, and how many of them differ from the reference. */
#pragma once
#include "recalibration/covariates.h"

enum { OBSERVATIONS, ERRORS, COUNT_KINDS };

/* A run of bases of one quality is counted as a step up at its first cycle, and a step down after its last.
 * error_counts_settle turns the steps into observations. */
enum { STEPS = COUNT_KINDS, CYCLE_KINDS };

enum { AT_FIRST_CYCLE, AT_MIDDLE_CYCLE, DEAMINATION_PLACES };

typedef struct {
    uint64_t observations, errors;
} ErrorRate;

/* All are sums, so several threads may each fill a copy. */
typedef struct {
    uint64_t mapped, observed;                 /* records */
    ErrorRate deamination[DEAMINATION_PLACES]; /* of read 1's bases where the reference has C, how many are T */
    uint64_t by_context[COUNT_KINDS][QUALITIES][CONTEXTS + 1];
    uint64_t by_cycle[]; /* in rows as short as the reads allow, so that the few in use take few cache lines */
} ErrorCells;

/* Borrows the cells. */
typedef struct {
    ErrorCells *cells;
    int cycles; /* of the longest read */
} ErrorCounts;

HOST_DEVICE size_t error_cell_bytes(int cycles) {
    return sizeof(ErrorCells) + (size_t)CYCLE_KINDS * MATES * QUALITIES * (size_t)(cycles + 1) * sizeof(uint64_t);
}

HOST_DEVICE uint64_t *cycle_row(const ErrorCounts *counts, int kind, int mate, int quality) {
    return counts->cells->by_cycle + (ptrdiff_t)((kind * MATES + mate) * QUALITIES + quality) * (counts->cycles + 1);
}
