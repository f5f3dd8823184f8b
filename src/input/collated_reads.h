/* A file's primary records, read whole and given back with mates side by side. */
#pragma once
#include "batch/collator.h"
#include "input/bam_stream.h"

/* Zeroed, it can be freed. It must not move once it has started. */
typedef struct {
    const Collator *collator;
    Collation *collation; /* NULL once all parts are taken */
    int threads;
    struct Loader *loaders; /* one a thread */
    size_t taken, part_count;
} CollatedReads;

/* Borrows the collator. */
MUST_CHECK bool collated_reads_start(CollatedReads *reads, BamStream *bam, const Collator *collator,
                                     CollationOptions options, Error *error);

/* Fills the empty `records` with the next part that has any, unless there is none. */
MUST_CHECK bool collated_reads_take(CollatedReads *reads, Buffer *records, Error *error);

void collated_reads_free(CollatedReads *reads);
