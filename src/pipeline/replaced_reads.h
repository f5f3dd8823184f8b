/* Keeps --unaligned from replacing raw reads, while it may replace what an earlier run wrote. Both are FASTQ, so the
 * old file's opening reads are looked for among the run's. */
#pragma once
#include "input/reader.h"
#include "output/encoder.h"

typedef struct ReplacedReads ReplacedReads;

/* For the FASTQ or FASTA file at `path`, which it borrows. Refuses one that no run could have written. The caller owns
 * the result. */
MUST_CHECK ReplacedReads *replaced_reads_open(const char *path, Shard shard, UnalignedWhen when, Error *error);

/* Takes the batches in input order. Both fail as soon as the file is known to hold raw reads, and accept NULL. */
MUST_CHECK bool replaced_reads_compare(ReplacedReads *old, const ReadBatch *batch, const BatchResults *results,
                                       Error *error);
MUST_CHECK bool replaced_reads_finish(const ReplacedReads *old, Error *error);

void replaced_reads_free(ReplacedReads *old);
