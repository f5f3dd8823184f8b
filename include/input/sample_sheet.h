/* A sample sheet: a table with a row for each lane, which names its sample, its files and its read group. */
#pragma once
#include "support/buffer.h"

/* Of one sample, and of one run: all lanes are open at once, and each reads some 60 MiB ahead. */
enum { MAX_LANES = 64 };

typedef struct {
    char *sample;             /* the column `sample`, or else SM, with any replicate; may be empty */
    char *paths[2];           /* the second may be NULL */
    char *read_group;         /* the header's line, with ID first; its fields hold no control character */
    bool has_default_library; /* its LB is from no cell */
    int line, sample_line;    /* its own, and its sample's first */
} SheetRow;

/* Zeroed, it is empty. */
typedef struct {
    SheetRow *rows; /* in the sheet's order */
    int count;
    int total;              /* with the rows of other samples, which follow in any order */
    bool has_sample_column; /* or one of replicates; its samples never share an output */
    bool has_read2_column;
} SampleSheet;

/* Counts the rows of `sample`, or all for NULL, and at least one. A relative path starts at the sheet's folder. Call
 * sample_sheet_free even after a failure. */
MUST_CHECK bool sample_sheet_read(const char *path, const char *sample, SampleSheet *sheet, Error *error);

/* Brings each sample's rows together, in the order of the samples' first rows. */
void sample_sheet_group(SampleSheet *sheet);

/* How many rows from `first` on are of its sample. */
int sample_sheet_lanes(const SampleSheet *sheet, int first);

/* Fails unless each file exists, and is listed once. `path` is the sheet's. */
MUST_CHECK bool sample_sheet_check_files(const SampleSheet *sheet, const char *path, Error *error);

/* For a message: the first few samples, quoted. Returns whether there are several. */
bool sample_sheet_list_samples(const SampleSheet *sheet, char *text, size_t size);
void sample_sheet_free(SampleSheet *sheet);
