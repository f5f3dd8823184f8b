/* The figures that a lab signs off on: each read group's yield, and from sorted records the depth over the genome and
 * over targets. */
#pragma once
#include <stdio.h>

#include "batch/reads.h"
#include "batch/sorted_part.h"
#include "index/index.h"

typedef struct {
    const char *targets_path; /* BED or Picard's interval list; or NULL */
    int min_mapq;             /* of the records that give depth */
} QcOptions;

/* What depth is measured over: the reference's composition, and any targets. Several samples may share one at once. */
typedef struct QcRegions QcRegions;

/* Reads the targets. The caller owns the result. */
MUST_CHECK QcRegions *qc_regions_new(const QcOptions *options, const Index *index, int threads, Error *error);
void qc_regions_free(QcRegions *regions);

typedef struct Qc Qc;

/* `regions` is NULL for unsorted output. `header` is NULL, or has SAM's @RG lines among others. Borrows the options,
 * the regions and the index. The caller owns the result. */
MUST_CHECK Qc *qc_new(const QcOptions *options, const QcRegions *regions, const Index *index, const char *header,
                      int threads, Error *error);
void qc_free(Qc *qc);

/* The yield, from reads or else from their BAM records. No two calls may run with the same `thread` at once. */
MUST_CHECK bool qc_add_slice(Qc *qc, int thread, const ReadBatch *batch, ReadSlice slice, Error *error);
MUST_CHECK bool qc_add_records(Qc *qc, int thread, const char *records, size_t size, Error *error);

/* The depth, for sorted output. It serves one pass. */
PartConsumer qc_consumer(Qc *qc);

/* Adds up the threads' counts, after the last read and before any report. */
MUST_CHECK bool qc_finish(Qc *qc, Error *error);

/* A row for each target, with tabs between its columns. */
void print_target_table(FILE *file, const Qc *qc);

/* MultiQC's files. The later ones need sorted output, and the last needs targets. */
enum { QC_PLOTS_UNSORTED = 3, QC_PLOTS_SORTED = 6, QC_PLOTS = 7 };
extern const char *const QC_PLOT_ENDINGS[QC_PLOTS];
void print_qc_plot(FILE *file, int number, const Qc *qc, const char *sample);
