#pragma once
#include "arguments.h"
#include "pipeline/pipeline.h"

/* Comes after read_output and read_settings. */
MUST_CHECK bool read_rna_options(const Arguments *arguments, RunOptions *options, Error *error);
