/* CIGARs with = and X for M. They are rewritten before any record is built, so that MC, SA and XA agree with them. */
#pragma once
#include "batch/kept_results.h"
#include "batch/reads.h"
#include "index/index.h"

/* Fills `kept`. Letters match as they do in NM: when they are the same and not N. */
MUST_CHECK bool split_matches(const Index *index, const ReadBatch *batch, const BatchResults *results,
                              KeptResults *kept, Error *error);
