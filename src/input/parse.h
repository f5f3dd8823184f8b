/* Makes a batch of reads out of cut records. */
#pragma once
#include "input/reader.h"
#include "record_file.h"

enum { UMI_FILE = 2, INPUT_FILES }; /* after those of read 1 and read 2 */

/* Records that were cut from one file. Zeroed, there are none. */
typedef struct {
    const RecordFile *file;
    Buffer runs; /* of RecordRun */
    uint32_t count;
} CutRecords;

/* In mixed input: whether the record is read 2 of the one before, should that be free to pair. */
bool follows_its_mate(const RecordRun *run_before, uint32_t before, const RecordRun *run, uint32_t number);

/* Parses the first `count` reads, most of which stay in their blocks. The second of `cut` is used only when mates have
 * their own file, and the third when UMIs do. The batch borrows `originals`, whose contents are replaced. */
MUST_CHECK bool parse_records(const ReaderOptions *options, const CutRecords cut[INPUT_FILES], uint32_t count,
                              ReadBatch *batch, Buffer *originals, Error *error);
