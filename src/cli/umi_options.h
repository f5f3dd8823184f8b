/* The options of UMIs. */
#pragma once
#include "arguments.h"

/* How the sort takes and compares them. Checks all three options, so it comes first. */
MUST_CHECK bool read_umi_marking(const Arguments *arguments, SortOptions *sort, Error *error);

/* Where a lane has them. Its other options must be set. */
MUST_CHECK bool read_umi_source(const Arguments *arguments, ReaderOptions *lane, Error *error);
