/* A sample sheet: a table with a row for each lane, which names its files and its read group. */
#pragma once
#include "error.h"

/* All lanes are open at once, and each reads some 60 MiB ahead. */
enum { MAX_SHEET_ROWS = 64 };

typedef struct {
    char *paths[2];   /* the second may be NULL */
    char *read_group; /* as -R takes it; not yet checked */
    int line;
} SheetRow;

/* Zeroed, it is empty. */
typedef struct {
    SheetRow rows[MAX_SHEET_ROWS];
    int count;
} SampleSheet;

/* A relative path in the sheet starts at the sheet's folder. Call sample_sheet_free even after a failure. */
MUST_CHECK bool sample_sheet_read(const char *path, SampleSheet *sheet, Error *error);
void sample_sheet_free(SampleSheet *sheet);
