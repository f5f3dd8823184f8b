#include "sheet_lanes.h"

#include <ctype.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name; /* borrowed, as are the read groups */
    char *patient;
    int count;
    struct {
        const char *read_group;
        int line;
    } lanes[MAX_LANES];
} Sample;

/* Adds to a text that the caller frees, and that starts as NULL. */
__attribute__((format(printf, 3, 4))) static bool append(char **text, Error *error, const char *format, ...) {
    va_list values;
    va_start(values, format);
    size_t before = *text ? strlen(*text) : 0, size = (size_t)vsnprintf(NULL, 0, format, values) + 1;
    va_end(values);
    char *longer = allocate_zeroed(before + size, 1, error);
    if (!longer)
        return false;
    va_start(values, format);
    (void)vsnprintf(stpcpy(longer, *text ? *text : ""), size, format, values);
    va_end(values);
    free(*text);
    *text = longer;
    return true;
}

static const char *cell_of(const SheetColumns *columns, const TableRow *row, ColumnKind kind) {
    return cell_at(row, columns->places[kind]);
}

char *sheet_path(const LaneMaker *maker, const char *cell, Error *error) {
    char *path = NULL;
    return append(&path, error, "%.*s%s", *cell == '/' ? 0 : maker->folder_length, maker->folder, cell) ? path : NULL;
}

/* Tables from R, as nf-core/eager's are, have NA for no file. */
static const char *file_of(const SheetColumns *columns, const TableRow *row, ColumnKind kind) {
    const char *cell = cell_of(columns, row, kind);
    return strcmp(cell, "NA") == 0 ? "" : cell;
}

const char *first_file(const SheetColumns *columns, const TableRow *row) {
    const char *fastq = file_of(columns, row, COLUMN_READ1), *bam = file_of(columns, row, COLUMN_BAM);
    return *fastq ? fastq : *bam ? bam : file_of(columns, row, COLUMN_CRAM);
}

/* A replicate is named as nf-core names it, as in WT_REP2. */
static bool name_sample(const SheetColumns *columns, const TableRow *row, char **name, Error *error) {
    const char *sample = cell_of(columns, row, columns->places[COLUMN_SAMPLE] >= 0 ? COLUMN_SAMPLE : COLUMN_SM);
    const char *replicate = cell_of(columns, row, COLUMN_REPLICATE);
    return append(name, error, "%s", sample) &&
           (!*replicate || append(name, error, "%sREP%s", *sample ? "_" : "", replicate));
}

static bool check_text(const char *cell, Error *error) {
    for (; *cell; cell++) {
        if (*cell == '\n')
            return FAIL(error, "a quote is never closed on its line; close it there");
        if (iscntrl((unsigned char)*cell))
            return FAIL(error, "a cell holds a tab or a control character; separate all the columns in one way");
    }
    return true;
}

static bool check_cells(const SheetColumns *columns, const TableRow *row, Error *error) {
    if (row->count > columns->count)
        return FAIL(error, "there are %d cells for %d columns; quote a cell that holds the separator", row->count,
                    columns->count);
    for (ColumnKind kind = 0; kind < COLUMN_KINDS; kind++)
        if (!check_text(cell_of(columns, row, kind), error))
            return false;
    for (int i = 0; i < columns->tag_count; i++)
        if (!check_text(cell_at(row, columns->tags[i].column), error))
            return false;
    bool has_sample = columns->places[COLUMN_SAMPLE] >= 0;
    if (!*(*file_of(columns, row, COLUMN_READ2) ? file_of(columns, row, COLUMN_READ1) : first_file(columns, row)))
        return FAIL(error, "read1 is empty; fill it in, with the separator that the first row has");
    return *cell_of(columns, row, has_sample ? COLUMN_SAMPLE : COLUMN_ID) ||
           FAIL(error, "%s is empty; fill it in on every row", has_sample ? "sample" : "ID");
}

static int compare_samples(const void *first, const void *second) {
    return strcmp(((const Sample *)first)->name, ((const Sample *)second)->name);
}

static void free_sample(void *sample) {
    free(((Sample *)sample)->patient);
    free(sample);
}

static Sample *find_sample(LaneMaker *maker, const char *name, const char *patient, Error *error) {
    Sample *sample = allocate_zeroed(1, sizeof *sample, error);
    if (!sample)
        return NULL;
    sample->name = name;
    Sample **found = (Sample **)tsearch(sample, &maker->samples, compare_samples);
    if (!found || *found != sample)
        free(sample);
    if (!found) {
        error_set(error, "there is no memory left for the samples");
        return NULL;
    }
    return (*found)->patient || !*patient || append(&(*found)->patient, error, "%s", patient) ? *found : NULL;
}

/* The line of the sample's lane whose read group opens with this "@RG\tID:...", or 0. */
static int line_with_id(const Sample *sample, const char *opening) {
    size_t length = strlen(opening);
    for (int i = 0; i < sample->count; i++) {
        const char *other = sample->lanes[i].read_group;
        if (strncmp(other, opening, length) == 0 && (!other[length] || other[length] == '\t'))
            return sample->lanes[i].line;
    }
    return 0;
}

/* An ID goes into records, so a character that isn't plain ASCII becomes _. */
static void make_plain(char *id) {
    char *out = id;
    for (const char *in = id; *in; in++)
        if ((*in & 0xc0) != 0x80) {
            bool is_plain = isalnum((unsigned char)*in) || (out > id && strchr(".+-", *in));
            *out++ = (char)(is_plain ? *in : '_');
        }
    *out = '\0';
}

/* The default is the sample and its lane. The row's number among the sample's stands in for a lane, or tells two apart.
 */
static bool open_read_group(const Sample *sample, const char *id, const char *lane, char **line, Error *error) {
    static const char OPENING[] = "@RG\tID:";
    if (!append(line, error, "%s%s", OPENING, *id ? id : sample->name))
        return false;
    if (!*id) {
        if (*lane && !append(line, error, ".%s", lane))
            return false;
        make_plain(*line + strlen(OPENING));
        if ((!*lane || line_with_id(sample, *line)) && !append(line, error, ".%d", sample->count + 1))
            return false;
    }
    for (; *id; id++)
        if (!isascii(*id))
            return FAIL(error, "the ID must be ASCII, as it goes into records");
    int other = line_with_id(sample, *line);
    return !other || FAIL(error, "line %d has the ID '%s' too; give each lane its own", other, *line + strlen(OPENING));
}

static bool add_fields(const SheetColumns *columns, const TableRow *row, SheetRow *lane, Error *error) {
    const char *sample = columns->places[COLUMN_SAMPLE] >= 0 ? lane->sample : "";
    char **line = &lane->read_group;
    if (*sample && !*cell_of(columns, row, COLUMN_SM) && !append(line, error, "\tSM:%s", sample))
        return false;
    for (const TagColumn *tag = columns->tags; tag < columns->tags + columns->tag_count; tag++) {
        const char *value = cell_at(row, tag->column);
        if (*value && tag->column != columns->places[COLUMN_ID] && !append(line, error, "\t%s:%s", tag->tag, value))
            return false;
    }
    return !*sample || *cell_of(columns, row, COLUMN_LB) || append(line, error, "\tLB:%s", sample);
}

static bool set_read_group(LaneMaker *maker, const TableRow *row, SheetRow *lane, Error *error) {
    const SheetColumns *columns = &maker->columns;
    const char *patient = *lane->sample ? cell_of(columns, row, COLUMN_PATIENT) : "";
    Sample *sample = find_sample(maker, lane->sample, patient, error);
    if (!sample)
        return false;
    if (*patient && strcmp(patient, sample->patient) != 0)
        return FAIL(error, "the patients '%.80s' and '%.80s' both have a sample '%.80s'; give each sample its own name",
                    sample->patient, patient, sample->name);
    if (sample->count == MAX_LANES)
        return FAIL(error, "there are more than %d lanes of one sample; join some with cat", MAX_LANES);
    if (!open_read_group(sample, cell_of(columns, row, COLUMN_ID), cell_of(columns, row, COLUMN_LANE),
                         &lane->read_group, error) ||
        !add_fields(columns, row, lane, error))
        return false;
    lane->has_default_library = !*cell_of(columns, row, COLUMN_LB);
    sample->lanes[sample->count].read_group = lane->read_group;
    sample->lanes[sample->count++].line = lane->line;
    lane->sample_line = sample->lanes[0].line;
    return true;
}

bool make_lane(LaneMaker *maker, const TableRow *row, SheetRow *lane, Error *error) {
    const SheetColumns *columns = &maker->columns;
    const char *second = file_of(columns, row, COLUMN_READ2);
    return check_cells(columns, row, error) && name_sample(columns, row, &lane->sample, error) &&
           (lane->paths[0] = sheet_path(maker, first_file(columns, row), error)) &&
           (!*second || (lane->paths[1] = sheet_path(maker, second, error))) && set_read_group(maker, row, lane, error);
}

void lane_maker_free(LaneMaker *maker) {
    tdestroy(maker->samples, free_sample);
}
