/* A whole alignment run: from the read files, through CPU workers and GPUs, to the output, in input order. */
#pragma once
#include "align/align.h"
#include "device/choice.h"
#include "input/reader.h"
#include "output/header_lines.h"
#include "output/output_options.h"
#include "pipeline/postprocessing.h"

enum { MAX_INPUTS = 64 };

/* A lane: one file of reads, or the two files of its mates. The pipeline chooses the reader's threads. */
typedef struct {
    ReaderOptions reader;
    ReadGroup read_group;     /* several inputs each have one */
    bool is_named_as_bam;     /* or as CRAM */
    bool is_sheet_row;        /* that read group is joined with those of a BAM or CRAM file, where -R's replaces them */
    bool has_default_library; /* its LB gives way to the file's */
} InputOptions;

typedef enum { INFLATING_AUTO, INFLATING_ON_HOST, INFLATING_ON_DEVICE } Inflating;
typedef enum { FORMATTING_AUTO, FORMATTING_ON_HOST, FORMATTING_ON_GPU } Formatting;

/* Borrows all that it points to. */
typedef struct {
    const char *index_name; /* as index_find takes it */
    bool ignore_alt, lift_alt;
    int threads;
    int read_threads;           /* in all, or 0 to suit the device */
    int batch_size;             /* in pairs when all reads are paired, else in reads, or 0 to suit the device */
    int inflating;              /* an Inflating */
    int formatting;             /* a Formatting */
    size_t inflate_piece_bytes; /* or 0 */
    DeviceOptions devices;
    int seeding;        /* as in GpuOptions */
    const char *sample; /* its name in the log, when it is one of several; else NULL */
    const InputOptions *inputs;
    int input_count;
    Shard shard;
    uint32_t options_checksum;      /* of the version and all options that change records, for the shard's note */
    const char *header_lines;       /* as header_lines_add made them, without the inputs' read groups; or NULL */
    const char *const *other_files; /* were read too, so no output may replace them; ends with NULL, or is NULL */
    Settings settings;
    bool learns_junctions; /* in a first pass */
    EngineOptions engine;
    bool has_insert, has_orientation; /* what isn't given is inferred */
    InsertModel insert;
    OutputOptions output;
    Postprocessing post;
} RunOptions;

/* Logs its progress and a summary. After a failure, no output looks complete. */
MUST_CHECK bool pipeline_run(const RunOptions *options, Error *error);
