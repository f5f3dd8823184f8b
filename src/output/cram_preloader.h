/* htslib loads a contig when a container first needs it, and all the encoders wait meanwhile. For sorted output, this
 * has the contigs loaded on a thread of its own while the reads are aligned. It only ever saves time. */
#pragma once
#include "cram_encoder.h"

typedef struct CramPreloader CramPreloader;

/* Loads the reference that `first` shares, and counts as a call of cram_encoder_new. Borrows both. The caller owns the
 * result. */
MUST_CHECK CramPreloader *cram_preloader_start(sam_hdr_t *header, const CramEncoder *first, Error *error);

/* What is loaded by then stays. Accepts NULL. */
void cram_preloader_stop(CramPreloader *preloader);
