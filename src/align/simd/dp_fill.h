/* The DP on the CPU, as AlignCode wants it. */
#pragma once
#include "align/work.h"
#include "device/simd.h"

void FOR_THIS_SET(fill_grid)(const void *arguments, uint32_t first, uint32_t end, void *stream);
