/* Joins aligned BAM and CRAM files into one sorted file. A run's shards give the file that the whole run would have. */
#pragma once
#include "device/choice.h"
#include "output/output_options.h"
#include "pipeline/postprocessing.h"

/* Borrows all that it points to. */
typedef struct {
    const char *index_name; /* as index_find takes it */
    const char *const *paths;
    int path_count;
    DeviceOptions devices; /* the first card deflates */
    OutputOptions output;  /* sorted */
    Postprocessing post;
    bool has_preset; /* else the files' headers tell the assay */
} MergeOptions;

/* Any shards must be those of one run, each whole and given once. Logs its progress and a summary. After a
 * failure, no output looks complete. */
MUST_CHECK bool merge_run(const MergeOptions *options, Error *error);
