/* What is done with the records besides writing them, in a run and in a merge alike. */
#pragma once
#include "batch/assay.h"
#include "genes/gene_options.h"
#include "recalibration/recalibration.h"
#include "sort/sort.h"
#include "statistics/qc.h"

typedef struct {
    SortOptions sort;                           /* for sorted output; the sink adds its folder and the assay */
    const char *metrics_path, *statistics_path; /* or NULL */
    const char *sample_in_reports;              /* or NULL, and the run is named after one of its files */
    RecalibrationOptions recalibration;
    const char *recal_table_path; /* or NULL */
    QcOptions qc;                 /* with statistics */
    RnaOptions rna;
    Assay assay;
} Postprocessing;
