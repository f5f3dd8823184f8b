/* The options of UMIs. */
#pragma once
#include "arguments.h"

/* Leaves `source` alone without --umi. */
MUST_CHECK bool read_umi(const Arguments *arguments, UmiSource *source, Error *error);

/* How the sort takes and compares them. Checks all three options, so it comes first. */
MUST_CHECK bool read_umi_marking(const Arguments *arguments, SortOptions *sort, Error *error);

/* Where a lane has them. Its other options must be set. */
MUST_CHECK bool read_umi_source(const Arguments *arguments, ReaderOptions *lane, Error *error);
