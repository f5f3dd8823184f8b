/* The files that statistics fills and output writes: the duplicate metrics, the JSON, and MultiQC's. */
#pragma once
#include "output/output.h"
#include "pipeline/postprocessing.h"
#include "statistics/statistics.h"

/* Sets the entries of the reports that are wanted. They borrow the paths. */
void name_report_files(const Postprocessing *post, bool sorted, ReportPath reports[ALL_FILES]);

/* If `facts` have no sample, a file names it. `recalibration` is NULL when there is none. */
MUST_CHECK bool write_report_files(Output *output, RunFacts facts, const Recalibration *recalibration,
                                   const Expression *expression, Error *error);
