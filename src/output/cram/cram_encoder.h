/* One thread's way from BAM records to the bodies of containers. */
#pragma once
#include "columns.h"
#include "output/output_options.h"

/* Borrows the index and the read groups. The caller owns the result. */
typedef struct CramEncoder CramEncoder;
MUST_CHECK CramEncoder *cram_encoder_new(const OutputOptions *options, const Index *index,
                                         const ReadGroupNumbers *read_groups, Error *error);

/* Accepts NULL. */
void cram_encoder_free(CramEncoder *encoder);

/* Appends the bodies of the containers that end meanwhile. Where those end depends only on the records since the last
 * flush. */
MUST_CHECK bool cram_encode(CramEncoder *encoder, const char *record, Buffer *bodies, Error *error);

/* Ends the open container, if there is one. */
MUST_CHECK bool cram_encoder_flush(CramEncoder *encoder, Buffer *bodies, Error *error);
