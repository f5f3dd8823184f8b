/* Most bases of a read from a sequencer that bins its qualities have the same one. With AVX2 those are counted or
 * looked up all at once, and only the others singly. Both functions return false, having done nothing, for any other
 * read. */
#pragma once
#include "quality_tables.h"
#include "support/avx2.h"

#ifdef __x86_64__
/* Adds the bases to the observations. */
bool count_by_usual_quality(const Covariates *covariates, ErrorCounts *counts);

/* Writes the sum of each base's two entries. The covariates begin at 0. */
bool look_up_by_usual_quality(const Covariates *covariates, const QualityModel *model, uint8_t *sums);
#endif
