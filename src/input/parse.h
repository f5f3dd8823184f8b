/* Makes a batch of reads out of cut records. */
#pragma once
#include "reader.h"
#include "record_file.h"

/* Records that were cut from one file. Zeroed, there are none. */
typedef struct {
    const RecordFile *file;
    Buffer runs; /* of RecordRun */
    uint32_t count;
} CutRecords;

/* Parses the first `fragments` single reads or pairs. The second of `cut` is used only when mates have their own file.
 */
MUST_CHECK bool parse_records(const ReaderOptions *options, const CutRecords cut[2], uint32_t fragments,
                              ReadBatch *batch, Error *error);
