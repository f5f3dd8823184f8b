/* The DP on a GPU, as AlignCode wants it. */
#pragma once
#include "align/work.h"
#include "device/scores.h"

int dp_padded_rows(int max_length);
void launch_dp_fill(const void *arguments, uint32_t first, uint32_t end, void *stream);
void launch_band_fill(const void *work, uint32_t first, uint32_t count, void *stream);
