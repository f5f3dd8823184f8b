/* A run's counts in MultiQC's page. MultiQC joins the files of all samples that have the same id into one table or
 * plot. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "custom_content.h"
#include "figures.h"
#include "general_columns.h"
#include "qc/qc_plots.h"
#include "rna_report.h"

enum { GENERAL, INSERTS, MAPQ, MISMATCHES };

/* The plots are YAML, since MultiQC 1.28 and later sort JSON's keys as text. */
const char *const MULTIQC_ENDINGS[MULTIQC_FILES] = {".general_mqc.json", ".insert_size_mqc.yaml", ".mapq_mqc.yaml",
                                                    ".mismatches_mqc.yaml"};

/* A few far pairs would squeeze the rest of the plot into its left edge. */
static const double PLOTTED_INSERTS = 0.995;

int list_general_columns(const RunFacts *facts, Column columns[MAX_GENERAL_COLUMNS]) {
    const Counters *counters = &facts->tally->counters;
    LibraryCounts totals = facts->duplicates ? duplicate_totals(facts->duplicates) : (LibraryCounts){0};
    const Column own[] = {
        {"reads", "Reads", "Reads in the input", "{:,.0f}", "Blues", false, (double)counters->reads},
        {"mapped", "Mapped", "Reads that mapped", "{:,.2f}", "RdYlGn", true,
         100 * ratio(counters->mapped, counters->reads)},
        {"proper", "Proper", "Paired reads in proper pairs", "{:,.2f}", "RdYlGn", true,
         100 * ratio(counters->proper, counters->paired)},
        {"duplicates", "Duplicates", "Mapped reads marked as duplicates", "{:,.2f}", "OrRd", true,
         100 * ratio(duplicate_reads(&totals), examined_reads(&totals))},
        {"mismatches", "Mismatches", "Aligned bases that differ from the reference", "{:,.2f}", "OrRd", true,
         100 * mismatch_rate(counters)},
        {"adapter", "Adapter", "Mapped reads that run on into the adapter", "{:,.2f}", "OrRd", true,
         100 * ratio(counters->read_through, counters->mapped)},
        {"insert", "Insert", "Median insert size", "{:,.0f}", "Purples", false, median_insert(counters)},
        {"converted", "Converted", "Cs outside CpG that bisulfite converted", "{:,.2f}", "RdYlGn", true,
         100 * conversion_rate(counters)},
    };
    enum { OWN = sizeof own / sizeof *own };
    _Static_assert(OWN + QC_COLUMNS + RNA_COLUMNS <= MAX_GENERAL_COLUMNS, "there is room for every column");
    memcpy(columns, own, sizeof own);
    if (facts->qc)
        list_qc_columns(facts->qc, columns + OWN);
    int count = OWN + (facts->qc ? QC_COLUMNS : 0);
    if (facts->rna)
        list_rna_columns(facts->rna, columns + count);
    return count + (facts->rna ? RNA_COLUMNS : 0);
}

static void print_general(Json *json, const RunFacts *facts) {
    Column columns[MAX_GENERAL_COLUMNS], *end = columns + list_general_columns(facts, columns);
    json_text(json, "id", "aligner_general");
    json_text(json, "namespace", "aligner");
    json_text(json, "plot_type", "generalstats");
    json_open(json, "pconfig", '[');
    for (const Column *column = columns; column < end; column++) {
        json_open(json, NULL, '{');
        print_column(json, column);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "data", '{');
    json_open(json, facts->sample, '{');
    json_count(json, columns->key, facts->tally->counters.reads); /* a real number would lose its last digits */
    for (const Column *column = columns + 1; column < end; column++)
        if (!isnan(column->value))
            json_real(json, column->key, column->value);
    json_close(json, '}');
}

static const Plot PLOTS[] = {
    [INSERTS] = {"aligner_insert_size", "Insert size", "Pairs on one contig, without the longest 0.5%.",
                 "Insert size (bases)", "Pairs", false},
    [MAPQ] = {"aligner_mapq", "Mapping quality", "Primary records of mapped reads.", "MAPQ", "Reads", false},
    [MISMATCHES] = {"aligner_mismatches", "Mismatches by cycle", "Aligned bases that differ from the reference.",
                    "Cycle", "Mismatches (%)", false},
};

static void print_histogram(Json *json, const char *sample, const uint64_t *counts, int size) {
    json_open(json, sample, '{');
    for (int value = 0; value < size; value++)
        json_count_at(json, (size_t)value, counts[value]);
    json_close(json, '}');
}

static void print_cycles(Json *json, const RunFacts *facts, int mate) {
    const Counters *counters = &facts->tally->counters;
    Cycles cycles;
    find_cycles(counters, mate, &cycles);
    if (mate > 0 && cycles.count == 0)
        return;
    char key[NAME_MAX + 16];
    (void)snprintf(key, sizeof key, "%s%s", facts->sample, !counters->paired ? "" : mate ? " read 2" : " read 1");
    json_open(json, key, '{');
    for (size_t cycle = 0; cycle < cycles.count; cycle++)
        if (cycles.aligned[cycle])
            json_real_at(json, cycle + 1, 100 * cycles.rates[cycle]);
    json_close(json, '}');
}

void print_for_multiqc(FILE *file, int number, const RunFacts *facts) {
    const Counters *counters = &facts->tally->counters;
    Json *json = &(Json){.file = file, .is_yaml = number != GENERAL};
    json_open(json, NULL, '{');
    if (number == GENERAL)
        print_general(json, facts);
    else
        open_plot(json, &PLOTS[number]);
    if (number == INSERTS && counters->paired)
        print_histogram(json, facts->sample, counters->inserts, insert_quantile(counters, PLOTTED_INSERTS) + 1);
    if (number == MAPQ)
        print_histogram(json, facts->sample, counters->mapq, MAPQ_VALUES);
    for (int mate = 0; number == MISMATCHES && mate < 2; mate++)
        print_cycles(json, facts, mate);
    json_close(json, '}');
    json_close(json, '}');
}
