/* Fitting a platform unit's tables to its counts. */
#pragma once
#include "error_counts.h"
#include "recalibration/new_qualities.h"

/* The model is zeroed, and the counts have at least one observation. */
void quality_model_fit(QualityModel *model, const ErrorCounts *counts);

/* Maps each quality to the bin whose chance of error is nearest, as ApplyBQSR's --static-quantized-quals does. */
void map_quality_bins(const int *bins, int count, uint8_t map[UINT8_MAX + 1]);
