#include "input/sample_sheet.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sheet_lanes.h"
#include "support/log.h"
#include "support/stream.h"

enum { MAX_SHEET_BYTES = 64 << 20, LISTED_SAMPLES = 5 };

typedef struct {
    const char *path;
    char separator; /* 0 until it is named, or the first row shows it */
    int line;
    TableRow row;
    LaneMaker maker;
    Buffer lanes; /* SheetRow */
} Parser;

static bool is_named_as_reads(const char *path) {
    return fnmatch("*.@(fq|fastq|fa|fasta|bam|ubam|cram)?(.gz|.bgz)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* A line that starts with # may be a comment, a lane that is switched off, or a lane whose first cell starts so. */
static bool check_comment(Parser *parser, char *line, Error *error) {
    const char *cursor = line;
    Error ignored; /* a comment's quotes needn't match */
    bool is_whole = table_row_take(&cursor, parser->separator, &parser->row, &ignored);
    const char *cell = first_file(&parser->maker.columns, &parser->row);
    if (!*cell || (is_whole && parser->row.count < 2))
        return true;
    char *path = sheet_path(&parser->maker, cell, error);
    if (!path)
        return false;
    bool exists = access(path, F_OK) == 0;
    free(path);
    if (exists && !isblank((unsigned char)line[1]))
        return FAIL(error, "this row starts with #, yet names a file that exists; quote its first cell to align it, or "
                           "start it with '# ' to leave it out");
    if (exists || is_named_as_reads(cell))
        log_warning("%s: line %d: this lane is left out, as it starts with #", parser->path, parser->line);
    return true;
}

static bool add_lane(Parser *parser, Error *error) {
    if (!buffer_append(&parser->lanes, &(SheetRow){.line = parser->line}, sizeof(SheetRow), error) ||
        !make_lane(&parser->maker, &parser->row, (SheetRow *)(parser->lanes.data + parser->lanes.size) - 1, error))
        return false;
    /* Two stray quotes would swallow the rows between them. */
    if (parser->row.breaks)
        log_warning("%s: lines %d to %d are one row, as a quoted cell spans them", parser->path, parser->line,
                    parser->line + parser->row.breaks);
    return true;
}

/* Moves `*text` past one row, or one line of another kind. */
static bool read_row(Parser *parser, char **text, Error *error) {
    SheetColumns *columns = &parser->maker.columns;
    char named = (char)(columns->count ? 0 : named_separator(*text));
    if (named)
        parser->separator = named;
    if (named || **text == '#') {
        char *line = strsep(text, "\n");
        return !columns->count || check_comment(parser, line, error);
    }
    char separator = (char)(parser->separator ? parser->separator : usual_separator(*text));
    const char *cursor = *text;
    if (!table_row_take(&cursor, separator, &parser->row, error))
        return false;
    *text += cursor - *text;
    if (parser->row.count > 0) {
        parser->separator = separator;
        if (columns->count ? !add_lane(parser, error) : !sheet_columns_read(&parser->row, parser->path, columns, error))
            return false;
    }
    parser->line += parser->row.breaks;
    return true;
}

/* With its slash. A pipe has no folder. */
static int folder_length(const char *path) {
    struct stat status;
    const char *slash = strrchr(path, '/');
    bool has_folder = slash && strcmp(path, "/dev/stdin") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    return has_folder ? (int)(slash + 1 - path) : 0;
}

static bool choose_sample(SampleSheet *sheet, const char *path, const char *sample, Error *error) {
    char samples[sizeof(Error) / 2];
    (void)sample_sheet_list_samples(sheet, samples, sizeof samples);
    int kept = 0;
    for (SheetRow *row = sheet->rows; row < sheet->rows + sheet->count; row++)
        if (strcmp(row->sample, sample) == 0) {
            SheetRow chosen = *row;
            *row = sheet->rows[kept];
            sheet->rows[kept++] = chosen;
        }
    sheet->count = kept;
    if (kept == 0 && strcmp(samples, "''") == 0)
        return FAIL(error, "%s names no samples; add a column sample, or drop --sample", path);
    return kept > 0 || FAIL(error, "%s has no sample '%.200s'; give --sample one of %s", path, sample, samples);
}

bool sample_sheet_read(const char *path, const char *sample, SampleSheet *sheet, Error *error) {
    Parser parser = {.path = path, .line = 1, .maker = {.folder = path, .folder_length = folder_length(path)}};
    Buffer text = {0};
    bool ok = read_text_file(path, MAX_SHEET_BYTES, &text, error);
    for (char *rest = text.data; ok && rest && *rest; parser.line++) {
        Error problem;
        ok = read_row(&parser, &rest, &problem) || FAIL(error, "%s: line %d: %s", path, parser.line, problem.message);
    }
    *sheet = (SampleSheet){.rows = (SheetRow *)parser.lanes.data,
                           .count = (int)(parser.lanes.size / sizeof(SheetRow)),
                           .has_sample_column = parser.maker.columns.places[COLUMN_SAMPLE] >= 0 ||
                                                parser.maker.columns.places[COLUMN_REPLICATE] >= 0,
                           .has_read2_column = parser.maker.columns.places[COLUMN_READ2] >= 0};
    sheet->total = sheet->count;
    lane_maker_free(&parser.maker);
    table_row_free(&parser.row);
    buffer_free(&text);
    if (ok && sheet->count == 0)
        return FAIL(error, "%s lists no lane; " SHEET_COLUMNS ", and a row a lane follows", path);
    return ok && (!sample || choose_sample(sheet, path, sample, error));
}

static int compare_rows(const void *first, const void *second) {
    const SheetRow *a = first, *b = second;
    return a->sample_line != b->sample_line ? a->sample_line - b->sample_line : a->line - b->line;
}

void sample_sheet_group(SampleSheet *sheet) {
    qsort(sheet->rows, (size_t)sheet->count, sizeof(SheetRow), compare_rows);
}

int sample_sheet_lanes(const SampleSheet *sheet, int first) {
    int end = first;
    while (end < sheet->count && sheet->rows[end].sample_line == sheet->rows[first].sample_line)
        end++;
    return end - first;
}

bool sample_sheet_list_samples(const SampleSheet *sheet, char *text, size_t size) {
    const char *listed[LISTED_SAMPLES + 1];
    int count = 0;
    *text = '\0';
    for (const SheetRow *row = sheet->rows; row < sheet->rows + sheet->count && count <= LISTED_SAMPLES; row++) {
        int earlier = 0;
        while (earlier < count && strcmp(listed[earlier], row->sample) != 0)
            earlier++;
        if (earlier < count)
            continue;
        size_t length = strlen(text);
        if (count == LISTED_SAMPLES)
            (void)snprintf(text + length, size - length, " and others");
        else
            (void)snprintf(text + length, size - length, "%s'%.80s'", count ? ", " : "", row->sample);
        listed[count++] = row->sample;
    }
    return count > 1;
}

void sample_sheet_free(SampleSheet *sheet) {
    for (int i = 0; i < sheet->total; i++) {
        free(sheet->rows[i].sample);
        free(sheet->rows[i].paths[0]);
        free(sheet->rows[i].paths[1]);
        free(sheet->rows[i].read_group);
    }
    free(sheet->rows);
    *sheet = (SampleSheet){0};
}
