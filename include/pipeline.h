/* A whole alignment run: from the read files, through CPU workers and GPUs, to the output, in input order. */
#pragma once
#include "devices.h"
#include "engine.h"
#include "output.h"
#include "reader.h"

typedef struct {
    const char *index_name; /* as index_find takes it */
    int threads;
    int batch_size; /* in fragments (single reads or pairs), or 0 to suit the device */
    DeviceOptions devices;
    int seeding; /* as in GpuOptions */
    ReaderOptions input;
    Settings settings;
    EngineOptions engine;
    bool has_insert, has_orientation; /* what isn't given is inferred */
    int insert_bounds[2];
    Orientation orientation;
    OutputOptions output;
} RunOptions;

/* Logs its progress and a summary. After a failure, no output looks complete. */
MUST_CHECK bool pipeline_run(const RunOptions *options, Error *error);
