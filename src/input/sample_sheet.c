#include "sample_sheet.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "stream.h"

#define COLUMNS "the first row names the columns: read1, read2, ID, and other read group fields such as SM, LB and PL"

enum { MAX_SHEET_BYTES = 1 << 20, MAX_COLUMNS = 32 };

/* Points into the sheet's text. */
typedef struct {
    char *cells[MAX_COLUMNS];
    int count; /* without the empty cells at the end, which spreadsheets add */
} Row;

typedef struct {
    const char *path;
    size_t folder_length; /* of the path's start, which relative paths get before them */
    char separator;
    Row names;
    int file_columns[2], id_column; /* -1 when absent */
} Table;

static char *skip_blanks(char *text, char separator) {
    return text + strspn(text, separator == '\t' ? " " : " \t");
}

/* Ends the cell at `*cursor` with a NUL, without its quotes and the blanks around it. `*cursor` is NULL after the last.
 */
static bool take_cell(char **cursor, char separator, char **cell, Error *error) {
    char *in = *cell = skip_blanks(*cursor, separator), *end = in;
    if (*in == '"') {
        for (in++; *in && (*in != '"' || in[1] == '"'); in++)
            *end++ = *in == '"' ? *in++ : *in;
        if (!*in)
            return FAIL(error, "a quote is never closed; close it on the same line");
        in = skip_blanks(in + 1, separator);
        if (*in && *in != separator)
            return FAIL(error, "text follows a closing quote; quote the whole cell");
    } else {
        for (end = in = strchrnul(in, separator); end > *cell && isblank((unsigned char)end[-1]);)
            end--;
    }
    *cursor = *in ? in + 1 : NULL;
    *end = '\0';
    return !strchr(*cell, '\t') || FAIL(error, "a cell holds a tab; separate all the columns in one way");
}

static bool split_row(char *line, char separator, Row *row, Error *error) {
    row->count = 0;
    for (int column = 0; line; column++) {
        char *cell = NULL;
        if (!take_cell(&line, separator, &cell, error))
            return false;
        if (column < MAX_COLUMNS)
            row->cells[column] = cell;
        else if (*cell)
            return FAIL(error, "there are more than %d columns; " COLUMNS, MAX_COLUMNS);
        if (*cell)
            row->count = column + 1;
    }
    return true;
}

static int find_column(const Row *names, const char *name) {
    for (int column = 0; column < names->count; column++)
        if (strcasecmp(names->cells[column], name) == 0)
            return column;
    return -1;
}

static bool read_names(Table *table, Error *error) {
    const Row *names = &table->names;
    table->file_columns[0] = find_column(names, "read1");
    table->file_columns[1] = find_column(names, "read2");
    table->id_column = find_column(names, "ID");
    for (int column = 0; column < names->count; column++) {
        char *name = names->cells[column];
        if (find_column(names, name) != column)
            return FAIL(error, "there are two columns named '%.80s'; give each once", name);
        if (column == table->file_columns[0] || column == table->file_columns[1])
            continue;
        if (strlen(name) != 2 || !isalpha((unsigned char)name[0]) || !isalpha((unsigned char)name[1]))
            return FAIL(error, "'%.80s' is not a column's name; between tabs or commas, " COLUMNS, name);
        for (; *name; name++)
            *name = (char)toupper((unsigned char)*name);
    }
    return (table->file_columns[0] >= 0 && table->id_column >= 0) ||
           FAIL(error, "there is no column %s; " COLUMNS, table->id_column < 0 ? "ID" : "read1");
}

static const char *cell_at(const Row *row, int column) {
    return column >= 0 && column < row->count ? row->cells[column] : "";
}

static bool set_path(const Table *table, const char *cell, char **path, Error *error) {
    size_t folder_length = *cell == '/' ? 0 : table->folder_length, size = strlen(cell) + 1;
    *path = allocate_zeroed(folder_length + size, 1, error);
    if (*path)
        memcpy(mempcpy(*path, table->path, folder_length), cell, size);
    return *path != NULL;
}

/* Backslashes are doubled, so that a cell's text stays text. */
static bool set_read_group(const Table *table, const Row *row, char **line, Error *error) {
    size_t size = sizeof "@RG";
    for (int column = 0; column < row->count; column++)
        size += strlen("\tID:") + 2 * strlen(row->cells[column]);
    *line = allocate_zeroed(size, 1, error);
    if (!*line)
        return false;
    char *end = stpcpy(*line, "@RG");
    for (int turn = -1; turn < row->count; turn++) {
        int column = turn < 0 ? table->id_column : turn;
        const char *name = table->names.cells[column], *value = row->cells[column];
        if (!*value || strlen(name) != 2 || turn == table->id_column)
            continue;
        for (end = stpcpy(stpcpy(stpcpy(end, "\t"), name), ":"); *value; value++) {
            if (*value == '\\')
                *end++ = '\\';
            *end++ = *value;
        }
    }
    return true;
}

static bool add_row(const Table *table, const Row *row, int line, SampleSheet *sheet, Error *error) {
    const char *first = cell_at(row, table->file_columns[0]), *second = cell_at(row, table->file_columns[1]);
    if (row->count > table->names.count)
        return FAIL(error, "there are %d cells for %d columns; quote a cell that holds the separator", row->count,
                    table->names.count);
    if (!*first || !*cell_at(row, table->id_column))
        return FAIL(error, "%s is empty; fill it in, with the separator that the first row has",
                    *first ? "ID" : "read1");
    if (sheet->count == MAX_SHEET_ROWS)
        return FAIL(error, "there are more than %d lanes; split the sheet, and merge the outputs", MAX_SHEET_ROWS);
    SheetRow *added = &sheet->rows[sheet->count++];
    added->line = line;
    return set_path(table, first, &added->paths[0], error) &&
           (!*second || set_path(table, second, &added->paths[1], error)) &&
           set_read_group(table, row, &added->read_group, error);
}

static bool read_line(Table *table, char *line, int number, SampleSheet *sheet, Error *error) {
    if (line[0] == '#')
        return true;
    if (table->names.count == 0) {
        table->separator = (char)(strchr(line, '\t') ? '\t' : strchr(line, ';') ? ';' : ',');
        return split_row(line, table->separator, &table->names, error) &&
               (table->names.count == 0 || read_names(table, error));
    }
    Row row;
    return split_row(line, table->separator, &row, error) &&
           (row.count == 0 || add_row(table, &row, number, sheet, error));
}

bool sample_sheet_read(const char *path, SampleSheet *sheet, Error *error) {
    struct stat status;
    const char *slash = strrchr(path, '/');
    /* A pipe has no folder. */
    bool has_folder = slash && strcmp(path, "/dev/stdin") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    Table table = {.path = path, .folder_length = has_folder ? (size_t)(slash + 1 - path) : 0};
    Buffer text = {0};
    bool ok = read_text_file(path, MAX_SHEET_BYTES, &text, error);
    char *rest = text.data;
    for (int number = 1; ok && rest; number++) {
        Error problem;
        ok = read_line(&table, strsep(&rest, "\n"), number, sheet, &problem) ||
             FAIL(error, "%s: line %d: %s", path, number, problem.message);
    }
    buffer_free(&text);
    return ok && (sheet->count > 0 || FAIL(error, "%s lists no lane; " COLUMNS ", and a row a lane follows", path));
}

void sample_sheet_free(SampleSheet *sheet) {
    for (SheetRow *row = sheet->rows; row < sheet->rows + sheet->count; row++) {
        free(row->paths[0]);
        free(row->paths[1]);
        free(row->read_group);
    }
    *sheet = (SampleSheet){0};
}
