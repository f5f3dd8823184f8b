/* The finished files of a merge. Their records are collated, since counting and marking need a pair's together. */
#pragma once
#include "../sink.h"
#include "sort/collate.h"
#include "sources.h"

/* Reads the files one after another, and passes over the shards. A failure of the sink ends the reading. */
MUST_CHECK bool collate_finished_files(MergeSources *sources, const Sink *sink, Collation *collation, Error *error);
