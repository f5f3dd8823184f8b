#include "sheet_columns.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "support/log.h"

enum { MAX_SPELLINGS = 6, LISTED_BYTES = 200 };

/* Of two spellings in one sheet, the earlier here counts. */
static const char *const SPELLINGS[COLUMN_KINDS][MAX_SPELLINGS] = {
    [COLUMN_READ1] = {"read1", "fastq1", "fq1", "r1", "read1file", "shortreads1"},
    [COLUMN_READ2] = {"read2", "fastq2", "fq2", "r2", "read2file", "shortreads2"},
    [COLUMN_BAM] = {"bam"},
    [COLUMN_CRAM] = {"cram"},
    [COLUMN_SAMPLE] = {"sample", "sampleid", "samplename", "rgsm"},
    [COLUMN_REPLICATE] = {"replicate"},
    [COLUMN_GROUP] = {"group"},
    [COLUMN_PATIENT] = {"patient"},
    [COLUMN_LANE] = {"lane"},
    [COLUMN_ID] = {"id", "rgid"},
    [COLUMN_SM] = {"sm", "rgsm"},
    [COLUMN_LB] = {"lb", "library", "libraryid", "rglb"},
    [COLUMN_PL] = {"pl", "rgpl", "seqplatform", "shortreadsplatform"},
    [COLUMN_CN] = {"cn", "rgcn", "seqcenter"},
};

/* nf-core's columns that have no bearing on alignment, and so draw no warning. */
static const char *const IRRELEVANT[] = {"sex",
                                         "status",
                                         "bai",
                                         "crai",
                                         "table",
                                         "strandedness",
                                         "antibody",
                                         "control",
                                         "controlreplicate",
                                         "run",
                                         "colourchemistry",
                                         "seqtype",
                                         "pairment",
                                         "organism",
                                         "udgtreatment",
                                         "damagetreatment",
                                         "bamreferenceid"};

/* Case, spaces, - and _ don't count. */
static bool is_spelled(const char *name, const char *spelling) {
    for (; *name; name++)
        if (!strchr(" -_", *name) && tolower((unsigned char)*name) != *spelling++)
            return false;
    return !*spelling;
}

static bool refuse_twice(const char *name, Error *error) {
    return FAIL(error, "there are two columns named '%.80s'; give each once", name);
}

static bool find_column(const TableRow *names, ColumnKind kind, int *place, Error *error) {
    *place = -1;
    for (int i = 0; *place < 0 && i < MAX_SPELLINGS && SPELLINGS[kind][i]; i++)
        for (int column = 0; column < names->count; column++) {
            if (!is_spelled(cell_at(names, column), SPELLINGS[kind][i]))
                continue;
            if (*place >= 0)
                return refuse_twice(cell_at(names, column), error);
            *place = column;
        }
    return true;
}

static bool add_tag(SheetColumns *columns, const char *name, int column, Error *error) {
    TagColumn added = {{(char)toupper((unsigned char)name[0]), (char)toupper((unsigned char)name[1])}, column};
    for (int i = 0; i < columns->tag_count; i++)
        if (strcmp(columns->tags[i].tag, added.tag) == 0)
            return refuse_twice(name, error);
    columns->tags[columns->tag_count++] = added;
    return true;
}

/* COLUMN_KINDS when it has none. */
static ColumnKind kind_of(const SheetColumns *columns, int column) {
    ColumnKind kind = 0;
    while (kind < COLUMN_KINDS && columns->places[kind] != column)
        kind++;
    return kind;
}

static bool is_irrelevant(const char *name) {
    for (size_t i = 0; i < sizeof IRRELEVANT / sizeof *IRRELEVANT; i++)
        if (is_spelled(name, IRRELEVANT[i]))
            return true;
    return false;
}

static bool find_tags(const TableRow *names, const char *path, SheetColumns *columns, Error *error) {
    char unused[LISTED_BYTES] = "";
    int unused_count = 0;
    for (int column = 0; column < names->count; column++) {
        ColumnKind kind = kind_of(columns, column);
        const char *name = kind >= COLUMN_ID && kind < COLUMN_KINDS ? SPELLINGS[kind][0] : cell_at(names, column);
        if (strlen(name) == 4 && strncasecmp(name, "RG", 2) == 0) /* as in Illumina's fastq_list.csv */
            name += 2;
        size_t length = strlen(unused);
        if (strlen(name) == 2 && isalpha((unsigned char)name[0]) && isalpha((unsigned char)name[1])) {
            if (!add_tag(columns, name, column, error))
                return false;
        } else if (kind == COLUMN_KINDS && !is_irrelevant(name)) {
            (void)snprintf(unused + length, sizeof unused - length, "%s'%.*s'", unused_count++ ? ", " : "",
                           (int)strcspn(name, "\n"), name);
        }
    }
    if (unused_count)
        log_warning("%s: passing over the column%s %s%s", path, plural(unused_count), unused,
                    strlen(unused) + 1 == sizeof unused ? "..." : "");
    return true;
}

bool sheet_columns_read(const TableRow *names, const char *path, SheetColumns *columns, Error *error) {
    const int *places = columns->places;
    columns->count = names->count;
    for (ColumnKind kind = 0; kind < COLUMN_KINDS; kind++)
        if (!find_column(names, kind, &columns->places[kind], error))
            return false;
    if (places[COLUMN_READ1] < 0 && places[COLUMN_BAM] < 0 && places[COLUMN_CRAM] < 0)
        return FAIL(error, "there is no column read1 or fastq_1; " SHEET_COLUMNS);
    if (places[COLUMN_SAMPLE] < 0 && places[COLUMN_REPLICATE] >= 0)
        columns->places[COLUMN_SAMPLE] = places[COLUMN_GROUP];
    if (places[COLUMN_ID] < 0 && places[COLUMN_SAMPLE] < 0)
        return FAIL(error, "there is no column ID or sample; " SHEET_COLUMNS);
    return find_tags(names, path, columns, error);
}
