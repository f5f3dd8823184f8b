/* The number by which `merge` knows that shards were aligned alike. */
#pragma once
#include "pipeline/pipeline.h"

/* Of the version, and of every value that a row of options.def CHANGES. `run` must have its inputs. */
uint32_t checksum_options(const RunOptions *run);
