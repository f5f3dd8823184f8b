/* Turns a sample sheet's rows into lanes, and holds each against the earlier ones of its sample. */
#pragma once
#include "input/sample_sheet.h"
#include "sheet_columns.h"

/* Zeroed apart from the folder, it is ready. */
typedef struct {
    const char *folder; /* which relative paths get before them, with its slash */
    int folder_length;
    SheetColumns columns;
    void *samples; /* tsearch's tree */
} LaneMaker;

/* NULL on failure. The caller frees the result. */
MUST_CHECK char *sheet_path(const LaneMaker *maker, const char *cell, Error *error);

/* The cell that names the row's first file. */
const char *first_file(const SheetColumns *columns, const TableRow *row);

/* Fills a lane that has only its line. The caller owns its texts, even after a failure, and keeps them while it makes
 * more. */
MUST_CHECK bool make_lane(LaneMaker *maker, const TableRow *row, SheetRow *lane, Error *error);
void lane_maker_free(LaneMaker *maker);
