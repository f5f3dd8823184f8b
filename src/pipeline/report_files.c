#include "report_files.h"

#include <ctype.h>
#include <string.h>

#include "statistics/duplicate_metrics.h"

enum {
    FILE_METRICS = FILE_FIRST_REPORT,
    FILE_RECAL_TABLE,
    FILE_STATISTICS,
    FILE_TARGETS,
    FILE_GENE_COUNTS,
    FILE_JUNCTIONS,
    FILE_SPLICES_PLOT,
    FILE_MULTIQC,
    FILE_QC_PLOTS = FILE_MULTIQC + MULTIQC_FILES,
    REPORTS_END = FILE_QC_PLOTS + QC_PLOTS
};
_Static_assert((int)REPORTS_END <= (int)ALL_FILES, "the output has room for every report");

void name_report_files(const Postprocessing *post, bool sorted, ReportPath reports[ALL_FILES]) {
    if (post->sort.mark_duplicates)
        reports[FILE_METRICS] =
            (ReportPath){post->metrics_path, ".markdup_metrics.txt", FILE_ALIGNMENTS, KIND_DUPLICATE_METRICS};
    if (post->recalibration.known_sites_count)
        reports[FILE_RECAL_TABLE] =
            (ReportPath){post->recal_table_path, ".recal.table", FILE_ALIGNMENTS, KIND_RECALIBRATION_TABLE};
    reports[FILE_STATISTICS] = (ReportPath){.path = post->statistics_path, .kind = KIND_STATISTICS};
    for (int i = 0; i < MULTIQC_FILES; i++)
        reports[FILE_MULTIQC + i] =
            (ReportPath){.ending = MULTIQC_ENDINGS[i], .beside = FILE_STATISTICS, .kind = KIND_MULTIQC};
    for (int i = 0; i < (post->qc.targets_path ? QC_PLOTS : sorted ? QC_PLOTS_SORTED : QC_PLOTS_UNSORTED); i++)
        reports[FILE_QC_PLOTS + i] =
            (ReportPath){.ending = QC_PLOT_ENDINGS[i], .beside = FILE_STATISTICS, .kind = KIND_MULTIQC};
    reports[FILE_GENE_COUNTS] = (ReportPath){.path = post->rna.gene_counts_path, .kind = KIND_GENE_COUNTS};
    reports[FILE_JUNCTIONS] = (ReportPath){.path = post->rna.junctions_path, .kind = KIND_JUNCTION_COUNTS};
    if (post->assay.is_rna)
        reports[FILE_SPLICES_PLOT] =
            (ReportPath){.ending = ".splices_mqc.json", .beside = FILE_STATISTICS, .kind = KIND_MULTIQC};
    if (post->qc.targets_path)
        reports[FILE_TARGETS] =
            (ReportPath){.ending = ".targets.tsv", .beside = FILE_STATISTICS, .kind = KIND_TARGET_TABLE};
}

static void print_report(FILE *stream, int file, const RunFacts *facts, const Recalibration *recalibration,
                         const Expression *expression) {
    if (file == FILE_METRICS)
        print_duplicate_metrics(stream, facts->duplicates, facts->sample);
    else if (file == FILE_RECAL_TABLE)
        print_recalibration_table(stream, recalibration);
    else if (file == FILE_STATISTICS)
        print_statistics(stream, facts);
    else if (file == FILE_TARGETS)
        print_target_table(stream, facts->qc);
    else if (file == FILE_GENE_COUNTS)
        print_gene_counts(stream, expression);
    else if (file == FILE_JUNCTIONS)
        print_junction_counts(stream, expression);
    else if (file == FILE_SPLICES_PLOT)
        print_splices_for_multiqc(stream, facts);
    else if (file >= FILE_QC_PLOTS)
        print_qc_plot(stream, file - FILE_QC_PLOTS, facts->qc, facts->sample);
    else
        print_for_multiqc(stream, file - FILE_MULTIQC, facts);
}

static bool write_report(Output *output, int file, const RunFacts *facts, const Recalibration *recalibration,
                         const Expression *expression, Error *error) {
    Buffer text = {0};
    FILE *stream = open_memstream(&text.data, &text.size);
    if (stream)
        print_report(stream, file, facts, recalibration, expression);
    bool done = stream && !ferror(stream);
    done &= stream && fclose(stream) == 0 && text.data;
    done = done ? output_write_report(output, file, &text, error)
                : FAIL(error, "out of host memory while writing %.700s", output_file_name(output, file));
    buffer_free(&text);
    return done;
}

/* A stream's name says nothing of the sample, so a regular file's is preferred. */
static int file_that_names_sample(const Output *output) {
    static const int CHOICES[] = {FILE_STATISTICS, FILE_ALIGNMENTS, FILE_METRICS};
    for (size_t i = 0; i < sizeof CHOICES / sizeof *CHOICES; i++)
        if (output_is_regular_file(output, CHOICES[i]))
            return CHOICES[i];
    return FILE_ALIGNMENTS;
}

bool write_report_files(Output *output, RunFacts facts, const Recalibration *recalibration,
                        const Expression *expression, Error *error) {
    char sample[NAME_MAX + 1];
    if (facts.sample)
        (void)snprintf(sample, sizeof sample, "%s", facts.sample);
    else
        output_name_sample(output, file_that_names_sample(output), sample);
    /* MultiQC puts the name into its page as it is. */
    for (char *letter = sample; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr("._+-", *letter))
            *letter = '_';
    facts.sample = sample;
    for (int file = FILE_FIRST_REPORT; file < REPORTS_END; file++)
        if (output_file_name(output, file) && !write_report(output, file, &facts, recalibration, expression, error))
            return false;
    return true;
}
