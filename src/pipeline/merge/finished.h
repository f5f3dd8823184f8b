/* The finished files of a merge. Their records are collated, since counting and marking need a pair's together. */
#pragma once
#include "../sink.h"
#include "adopt.h"
#include "sort/collate.h"

/* Borrows all that it points to. */
typedef struct {
    const Sink *sink;          /* whose failure ends the reading */
    MergeInput *inputs;        /* shards are passed over */
    const Adoption *adoptions; /* one for each */
    int count;
    const Index *index;
    CollationOptions collation; /* but for the size of the files */
} FinishedFiles;

/* Reads the files, one after another. The caller owns the result, which is finished. */
MUST_CHECK Collation *collate_finished_files(const FinishedFiles *files, Error *error);
