/* What the columns of a sample sheet mean, by the names in its first row. */
#pragma once
#include "table_text.h"

#define SHEET_COLUMNS "the first row names the columns, between tabs or commas: sample or ID, read1, read2, and others"

typedef enum {
    COLUMN_READ1,
    COLUMN_READ2,
    COLUMN_BAM, /* this and the next, for a lane with no FASTQ */
    COLUMN_CRAM,
    COLUMN_SAMPLE,
    COLUMN_REPLICATE, /* each is a sample of its own */
    COLUMN_GROUP,     /* stands in for the sample, beside a replicate */
    COLUMN_PATIENT,
    COLUMN_LANE,
    COLUMN_ID, /* from here on, fields of the read group */
    COLUMN_SM,
    COLUMN_LB,
    COLUMN_PL,
    COLUMN_CN,
    COLUMN_KINDS
} ColumnKind;

enum { MAX_TAGS = 26 * 26 };

typedef struct {
    char tag[3];
    int column;
} TagColumn;

typedef struct {
    int count;                /* 0 until the first row is read */
    int places[COLUMN_KINDS]; /* -1 when absent */
    TagColumn tags[MAX_TAGS]; /* the read group's fields, in the sheet's order */
    int tag_count;
} SheetColumns;

/* Warns of the columns that it passes over. `path` is for that message. */
MUST_CHECK bool sheet_columns_read(const TableRow *names, const char *path, SheetColumns *columns, Error *error);
