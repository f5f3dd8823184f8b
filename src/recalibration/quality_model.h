/* One platform unit's new qualities, as tables of small numbers. */
#pragma once
#include "error_counts.h"

enum { CYCLE_MARGIN = 32 }; /* before the first cycle and after the last, for a vector to reach into */

/* A base's new quality is the sum of its two entries. */
typedef struct {
    int8_t by_context[CONTEXT_CODES]; /* the same for both mates */
    int8_t by_cycle[MAX_READ_LENGTH + 2 * CYCLE_MARGIN];
} QualityRow;

typedef struct {
    QualityRow rows[MATES][QUALITIES];
} QualityModel;

/* `entry` is the cycle plus the margin. */
static inline uint8_t sum_of_entries(const QualityRow *row, ptrdiff_t entry, size_t context) {
    return (uint8_t)(row->by_cycle[entry] + row->by_context[context]);
}

/* The counts have at least one observation. */
void quality_model_fit(QualityModel *model, const ErrorCounts *counts);

/* The record has qualities, and at most MAX_READ_LENGTH. `covariates` is working memory. */
void quality_model_apply(const QualityModel *model, char *record, Covariates *covariates);

/* Maps each quality to the bin whose chance of error is nearest, as ApplyBQSR's --static-quantized-quals does. */
void map_quality_bins(const int *bins, int count, uint8_t map[UINT8_MAX + 1]);
