/* All the files of a run. They are opened before anything is loaded, and get their names only when all are whole. */
#pragma once
#include "destination.h"
#include "output/output.h"

/* Zeroed, there are none. A file that isn't wanted has no name, and is never open. */
typedef struct {
    Destination all[ALL_FILES];
    const OutputOptions *options;
} Files;

/* Only looks where the files go. Borrows `options`. */
MUST_CHECK bool files_find(Files *files, const OutputOptions *options, const ReportPath *reports, Error *error);

/* Finds and creates them. Refuses to replace any input, or a file of another kind. Borrows `options`. Call
 * files_discard even after a failure. */
MUST_CHECK bool files_open(Files *files, const OutputOptions *options, const ReportPath *reports, InputPaths inputs,
                           Error *error);

/* The files must be closed. Removes the indexes of what the alignments replace. */
MUST_CHECK bool files_publish(Files *files, Error *error);
void files_discard(Files *files);
