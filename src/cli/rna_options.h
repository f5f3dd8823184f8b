#pragma once
#include "arguments.h"
#include "pipeline/pipeline.h"

/* Those that `merge` takes too. */
MUST_CHECK bool read_rna_files(const Arguments *arguments, RnaOptions *rna, Error *error);

/* All of them. Comes after read_output and read_settings. */
MUST_CHECK bool read_rna_options(const Arguments *arguments, RunOptions *options, Error *error);
