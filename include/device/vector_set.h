/* The instruction sets that the CPU's inner loops are compiled for, in the order of --vectors. */
#pragma once

typedef enum { VECTORS_AUTO, VECTORS_PORTABLE, VECTORS_AVX2, VECTORS_AVX512 } VectorSet;
