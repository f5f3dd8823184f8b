/* Cuts FASTQ and FASTA records from a lane's files, in step, so that mates and their UMIs stay together. */
#pragma once
#include "parse.h"

/* Adds to `cut` until `*reads`, which counts those of whole fragments, reaches `goal`, or the files end. After a
 * failure, so many can still be parsed. */
MUST_CHECK bool cut_records(const ReaderOptions *options, RecordFile files[INPUT_FILES], CutRecords cut[INPUT_FILES],
                            uint32_t goal, uint32_t *reads, Error *error);
