/* All the files of a run. They are opened before anything is loaded, and get their names only when all are whole. */
#pragma once
#include "destination.h"
#include "output/output.h"

/* After those that are written batch by batch. A BAM's index is opened in both kinds, as only the reference tells which
 * it will be. */
enum {
    FILE_INDEX = OUTPUT_FILES,
    FILE_CSI,
    FILE_METRICS,
    FILE_STATISTICS,
    FILE_MULTIQC,
    ALL_FILES = FILE_MULTIQC + MULTIQC_FILES
};

/* Zeroed, there are none. A file that isn't wanted has no name, and is never open. */
typedef struct {
    Destination all[ALL_FILES];
    const OutputOptions *options;
} Files;

/* Refuses to replace any input, or reads that aren't the unaligned reads' to replace. Borrows `options`. Call
 * files_discard even after a failure. */
MUST_CHECK bool files_open(Files *files, const OutputOptions *options, InputPaths inputs, Error *error);

/* The files must be closed. Removes the indexes of what the alignments replace. */
MUST_CHECK bool files_publish(Files *files, Error *error);
void files_discard(Files *files);
