/* The build, with the one setting that users have no need of. */
#pragma once
#include "index/index.h"

/* index_build, sorting no more than `range_rows` suffixes at a time, or one bucket. The file is the same. */
MUST_CHECK bool index_build_in_ranges(const IndexBuildOptions *options, uint64_t range_rows, Error *error);
