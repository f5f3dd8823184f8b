#include "statistics/sample_table.h"

#include <math.h>

#include "general_columns.h"

_Static_assert((int)MAX_GENERAL_COLUMNS <= (int)MAX_SAMPLE_FIGURES, "a row holds every figure");

SampleRow sample_row(const RunFacts *facts) {
    Column columns[MAX_GENERAL_COLUMNS];
    SampleRow row = {
        .is_done = true, .warnings = facts->warnings->count, .count = list_general_columns(facts, columns)};
    for (int i = 0; i < row.count; i++) {
        row.keys[i] = columns[i].key;
        row.values[i] = columns[i].value;
    }
    return row;
}

static bool has_figure(const SampleRow *row, int column) {
    return column < row->count && !isnan(row->values[column]);
}

static void print_row(FILE *file, const SampleRow *row, const char *const keys[MAX_SAMPLE_FIGURES]) {
    (void)fprintf(file, row->is_done ? "%s\tdone\t%d" : "%s\tfailed\tNA", row->sample, row->warnings);
    for (int column = 0; column < MAX_SAMPLE_FIGURES; column++) {
        double value = row->values[column];
        if (keys[column] && has_figure(row, column))
            (void)fprintf(file, "\t%.*f", value == floor(value) ? 0 : 3, value);
        else if (keys[column])
            (void)fputs("\tNA", file);
    }
    (void)fputc('\n', file);
}

void print_sample_table(FILE *file, const SampleRow *rows, size_t count) {
    const char *keys[MAX_SAMPLE_FIGURES] = {0};
    (void)fputs("sample\tstatus\twarnings", file);
    for (int column = 0; column < MAX_SAMPLE_FIGURES; column++) {
        for (const SampleRow *row = rows; row < rows + count && !keys[column]; row++)
            keys[column] = has_figure(row, column) ? row->keys[column] : NULL;
        if (keys[column])
            (void)fprintf(file, "\t%s", keys[column]);
    }
    (void)fputc('\n', file);
    for (const SampleRow *row = rows; row < rows + count; row++)
        print_row(file, row, keys);
}
