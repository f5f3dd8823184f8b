/* CRAM 3.0, written by htslib from BAM records. Its reference comes from the index, so nothing is ever downloaded. */
#pragma once
#include "destination.h"
#include "index/index.h"
#include "output/output_options.h"
#include "support/buffer.h"

typedef struct Cram Cram;

/* `header` is SAM's text. Borrows the open destinations, of which `index_file` may be NULL. The caller owns the result.
 */
MUST_CHECK Cram *cram_start(Destination *destination, Destination *index_file, const OutputOptions *options,
                            const Index *index, const Buffer *header, Error *error);

/* `records` are whole BAM records, not compressed. */
MUST_CHECK bool cram_write_records(Cram *cram, const Buffer *records, Error *error);
MUST_CHECK bool cram_finish(Cram *cram, Error *error);

/* Without cram_finish, the file gets no end marker. Accepts NULL. */
void cram_release(Cram *cram);
