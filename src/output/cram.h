/* CRAM 3.0. Each thread has htslib encode containers, and one at a time writes them, with their index. The reference
 * comes from the aligner's index, so nothing is ever downloaded. */
#pragma once
#include "cram_encoder.h"
#include "destination.h"
#include "index/index.h"

typedef struct Cram Cram;

/* `header` is SAM's text. Borrows the options and the open destinations, of which `index_file` may be NULL. The caller
 * owns the result. */
MUST_CHECK Cram *cram_start(Destination *destination, Destination *index_file, const OutputOptions *options,
                            const Index *index, const Buffer *header, Error *error);

/* One for each of the options' threads. They are the Cram's. */
CramEncoder *const *cram_encoders(const Cram *cram);

/* The same, for sorted records, once those are ready. NULL after a failure. */
MUST_CHECK CramEncoder *const *cram_start_sorted(Cram *cram, Error *error);

/* Takes what an encoder made, in the file's order. `spans` is NULL for unsorted records. */
MUST_CHECK bool cram_write(Cram *cram, const Buffer *containers, const Buffer *spans, Error *error);
MUST_CHECK bool cram_finish(Cram *cram, Error *error);

/* Without cram_finish, the file gets no end marker. Accepts NULL. */
void cram_release(Cram *cram);
