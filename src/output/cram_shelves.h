/* The reference, as htslib holds it for the encoders. htslib loads one contig at a time, and whoever shares that
 * reference waits meanwhile. So for sorted output, a large genome is divided among several such "shelves", which are
 * filled side by side while the reads are aligned. Any shelf can load any contig, so the division only saves time. */
#pragma once
#include "cram_encoder.h"
#include "index/index.h"

typedef struct CramShelves CramShelves;

/* Counts as a call of cram_encoder_new until cram_shelves_finish returns. Borrows its arguments. The caller owns the
 * result. */
MUST_CHECK CramShelves *cram_shelves_start(const OutputOptions *options, const Index *index, sam_hdr_t *header,
                                           Error *error);

/* Waits until the shelves can be used, and gives them to the encoders. The loading goes on meanwhile. */
MUST_CHECK bool cram_shelves_finish(CramShelves *shelves, CramEncoder *const *encoders, int count, Error *error);

/* Accepts NULL. */
void cram_shelves_free(CramShelves *shelves);
