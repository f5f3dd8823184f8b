/* What `mem` does with the options that only bwa mem has. */
#pragma once
#include "arguments.h"
#include "pipeline/pipeline.h"

/* Refuses the options that can't be honoured, and applies the others, after read_settings. */
MUST_CHECK bool read_bwa_options(const Arguments *arguments, RunOptions *options, Error *error);
