#include "gatk_report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "empirical.h"

enum { MAX_COLUMNS = 8, CELL_BYTES = 96, QUANTIZING_LEVELS = 16, USUAL_MAX_CYCLE = 500 };

/* GATK finds the columns by where their names start. So a table's rows are made twice: first without a file, to measure
 * the columns. */
typedef struct {
    const PlatformUnits *units;
    const ErrorCounts *counts;
    uint32_t longest_read;

    FILE *file;
    int columns, column;
    size_t rows;
    int widths[MAX_COLUMNS];
    bool has_text[MAX_COLUMNS]; /* else it is aligned to the right */
} ReportTable;

static void put_text(ReportTable *table, const char *text) {
    int column = table->column, *width = &table->widths[column];
    bool is_last = column + 1 == table->columns;
    table->column = is_last ? 0 : column + 1;
    if (table->file) {
        (void)fprintf(table->file, "%*s%s", table->has_text[column] ? -*width : *width, text, is_last ? "\n" : "  ");
        return;
    }
    *width = max_int(*width, (int)strlen(text));
    table->has_text[column] |= text[strspn(text, "-.0123456789")] != '\0';
    table->rows += is_last;
}

__attribute__((format(printf, 2, 3))) static void put(ReportTable *table, const char *format, ...) {
    char text[CELL_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put_text(table, text);
}

static void put_arguments(ReportTable *table) {
    char levels[CELL_BYTES], cycles[CELL_BYTES], tail[CELL_BYTES];
    (void)snprintf(levels, sizeof levels, "%d", QUANTIZING_LEVELS);
    (void)snprintf(cycles, sizeof cycles, "%" PRId64, max_int64(USUAL_MAX_CYCLE, table->longest_read));
    (void)snprintf(tail, sizeof tail, "%d", LOW_TAIL_QUALITY);
    const char *const rows[][2] = {
        {"binary_tag_name", "null"},
        {"covariate", "ReadGroupCovariate,QualityScoreCovariate,ContextCovariate,CycleCovariate"},
        {"default_platform", "null"},
        {"deletions_default_quality", "45"},
        {"force_platform", "null"},
        {"indels_context_size", "3"},
        {"insertions_default_quality", "45"},
        {"low_quality_tail", tail},
        {"maximum_cycle_value", cycles},
        {"mismatches_context_size", "2"},
        {"mismatches_default_quality", "-1"},
        {"no_standard_covs", "false"},
        {"quantizing_levels", levels},
        {"recalibration_report", "null"},
        {"run_without_dbsnp", "false"},
        {"solid_nocall_strategy", "THROW_EXCEPTION"},
        {"solid_recal_mode", "SET_Q_ZERO"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        put_text(table, rows[i][0]);
        put_text(table, rows[i][1]);
    }
}

static void put_quantization(ReportTable *table) {
    uint64_t histogram[QUALITIES] = {0};
    for (size_t unit = 0; unit < table->units->count; unit++)
        for (int quality = MIN_RECALIBRATED_QUALITY; quality < QUALITIES; quality++) {
            ErrorRate rate = rate_of_quality(&table->counts[unit], quality);
            if (rate.observations)
                histogram[empirical_quality(rate, quality)] += rate.observations;
        }
    int map[QUALITIES];
    quantize_qualities(histogram, QUANTIZING_LEVELS, map);
    for (int quality = 0; quality < QUALITIES; quality++) {
        put(table, "%d", quality);
        put(table, "%" PRIu64, histogram[quality]);
        put(table, "%d", map[quality]);
    }
}

/* The event is always a mismatch. No estimate is wider than its column's name, so none is made to measure it. */
static void put_estimate(ReportTable *table, ErrorRate rate, double prior) {
    put_text(table, "M");
    put(table, "%d.0000", table->file ? empirical_quality(rate, prior) : 0);
}

static void put_counts(ReportTable *table, ErrorRate rate) {
    put(table, "%" PRIu64, rate.observations);
    put(table, "%" PRIu64 ".00", rate.errors);
}

static void put_units(ReportTable *table) {
    for (size_t unit = 0; unit < table->units->count; unit++) {
        UnitSummary summary = summarize_unit(&table->counts[unit]);
        if (!summary.rate.observations)
            continue;
        put_text(table, table->units->names[unit]);
        put_estimate(table, summary.rate, summary.reported);
        put(table, "%.4f", summary.reported);
        put_counts(table, summary.rate);
    }
}

/* `value` and `covariate` are NULL in the table of qualities alone. */
static void put_row(ReportTable *table, size_t unit, int quality, const char *value, const char *covariate,
                    ErrorRate rate) {
    if (!rate.observations)
        return;
    put_text(table, table->units->names[unit]);
    put(table, "%d", quality);
    if (covariate) {
        put_text(table, value);
        put_text(table, covariate);
    }
    put_estimate(table, rate, quality);
    put_counts(table, rate);
}

static void put_qualities(ReportTable *table) {
    for (size_t unit = 0; unit < table->units->count; unit++)
        for (int quality = MIN_RECALIBRATED_QUALITY; quality < QUALITIES; quality++)
            put_row(table, unit, quality, NULL, NULL, rate_of_quality(&table->counts[unit], quality));
}

/* Of the numbers from 1 to `last`, the next in the order of their text: 1, 10, 100, 101 and so on. */
static int next_as_text(int number, int last) {
    if (number * 10 <= last)
        return number * 10;
    while (number % 10 == 9 || number >= last)
        number /= 10;
    return number + 1;
}

/* Read 2's cycles are negative. */
static void put_covariates_of(ReportTable *table, size_t unit, int quality) {
    const ErrorCounts *counts = &table->counts[unit];
    char value[CELL_BYTES];
    for (int mate = MATES - 1; mate >= 0; mate--)
        for (int i = 0, cycle = 0; i < counts->cycles; i++) {
            cycle = i ? next_as_text(cycle, counts->cycles) : 1;
            (void)snprintf(value, sizeof value, "%d", mate ? -cycle : cycle);
            put_row(table, unit, quality, value, "Cycle", rate_of_cycle(counts, quality, cycle - 1, mate));
        }
    for (int context = 0; context < CONTEXTS; context++) {
        (void)snprintf(value, sizeof value, "%c%c", "ACGT"[context / 4], "ACGT"[context % 4]);
        put_row(table, unit, quality, value, "Context", rate_of_context(counts, quality, context));
    }
}

static void put_covariates(ReportTable *table) {
    for (size_t unit = 0; unit < table->units->count; unit++)
        for (int quality = MIN_RECALIBRATED_QUALITY; quality < QUALITIES; quality++)
            if (rate_of_quality(&table->counts[unit], quality).observations)
                put_covariates_of(table, unit, quality);
}

typedef struct {
    const char *title, *formats;
    void (*put_rows)(ReportTable *table);
    const char *names[MAX_COLUMNS];
} TableLayout;

static const TableLayout LAYOUTS[] = {
    {"Arguments:Recalibration argument collection values used in this run",
     "%s:%s",
     put_arguments,
     {"Argument", "Value"}},
    {"Quantized:Quality quantization map", "%d:%d:%d", put_quantization, {"QualityScore", "Count", "QuantizedScore"}},
    {"RecalTable0:",
     "%s:%s:%.4f:%.4f:%d:%.2f",
     put_units,
     {"ReadGroup", "EventType", "EmpiricalQuality", "EstimatedQReported", "Observations", "Errors"}},
    {"RecalTable1:",
     "%s:%d:%s:%.4f:%d:%.2f",
     put_qualities,
     {"ReadGroup", "QualityScore", "EventType", "EmpiricalQuality", "Observations", "Errors"}},
    {"RecalTable2:",
     "%s:%d:%s:%s:%s:%.4f:%d:%.2f",
     put_covariates,
     {"ReadGroup", "QualityScore", "CovariateValue", "CovariateName", "EventType", "EmpiricalQuality", "Observations",
      "Errors"}},
};

void print_gatk_report(FILE *file, const PlatformUnits *units, const ErrorCounts *counts, uint32_t longest_read) {
    size_t count = sizeof LAYOUTS / sizeof *LAYOUTS;
    (void)fprintf(file, "#:GATKReport.v1.1:%zu\n", count);
    for (const TableLayout *layout = LAYOUTS; layout < LAYOUTS + count; layout++) {
        ReportTable table = {.units = units, .counts = counts, .longest_read = longest_read};
        for (; table.columns < MAX_COLUMNS && layout->names[table.columns]; table.columns++)
            table.widths[table.columns] = (int)strlen(layout->names[table.columns]);
        layout->put_rows(&table);
        (void)fprintf(file, "#:GATKTable:%d:%zu:%s:;\n#:GATKTable:%s\n", table.columns, table.rows, layout->formats,
                      layout->title);
        for (int i = 0; i < table.columns; i++)
            (void)fprintf(file, "%-*s%s", table.widths[i], layout->names[i], i + 1 < table.columns ? "  " : "\n");
        table.file = file;
        layout->put_rows(&table);
        (void)fputc('\n', file);
    }
}
