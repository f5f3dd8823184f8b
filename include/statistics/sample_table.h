/* One table of many samples, with the figures that MultiQC's general table has. */
#pragma once
#include "statistics/statistics.h"

enum { MAX_SAMPLE_FIGURES = 32 };

/* Zeroed but for its sample, it is that of one that failed. */
typedef struct {
    const char *sample; /* borrowed; holds no tab */
    bool is_done;
    int warnings, count;
    const char *keys[MAX_SAMPLE_FIGURES];
    double values[MAX_SAMPLE_FIGURES]; /* NaN where there is none */
} SampleRow;

/* Needs the facts' tally, duplicates, warnings and QC. Leaves the sample to the caller. */
SampleRow sample_row(const RunFacts *facts);

/* With tabs between the columns. One in which no sample has a figure is left out. */
void print_sample_table(FILE *file, const SampleRow *rows, size_t count);
