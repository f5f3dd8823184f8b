/* Fitting a platform unit's tables to its counts, and giving records their new qualities. */
#pragma once
#include "quality_tables.h"

/* The counts have at least one observation. */
void quality_model_fit(QualityModel *model, const ErrorCounts *counts);

/* The record has qualities, and at most MAX_READ_LENGTH. `covariates` is working memory. */
void quality_model_apply(const QualityModel *model, char *record, Covariates *covariates);

/* Maps each quality to the bin whose chance of error is nearest, as ApplyBQSR's --static-quantized-quals does. */
void map_quality_bins(const int *bins, int count, uint8_t map[UINT8_MAX + 1]);
