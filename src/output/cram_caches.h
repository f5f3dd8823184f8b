/* The reference, as htslib holds it for the encoders. htslib loads one contig at a time, and whoever shares that
 * reference waits meanwhile. So for sorted output, a large genome is divided among several such caches, which are
 * filled side by side while the reads are aligned. Any cache can load any contig, so the division only saves time. */
#pragma once
#include "cram_encoder.h"
#include "index/index.h"

typedef struct CramCaches CramCaches;

/* Counts as a call of cram_encoder_new until cram_caches_finish returns. Borrows its arguments. The caller owns the
 * result. */
MUST_CHECK CramCaches *cram_caches_start(const OutputOptions *options, const Index *index, sam_hdr_t *header,
                                         Error *error);

/* Waits until the caches can be used, and gives them to the encoders. The loading goes on meanwhile. */
MUST_CHECK bool cram_caches_finish(CramCaches *caches, CramEncoder *const *encoders, int count, Error *error);

/* Accepts NULL. */
void cram_caches_free(CramCaches *caches);
