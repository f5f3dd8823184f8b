/* A CRAM 3.0 file and its index. Each thread encodes the bodies of containers, and one at a time writes them. The
 * reference comes from the aligner's index.
 *
 *   BAM records -> columns (columns.c) -> a draft -> a body -> a container (container.c)
 *
 * A draft becomes a body when its blocks are compressed, on the host (block_codecs.c) or on a card (card_queue.c). */
#pragma once
#include "../destination.h"
#include "cram_encoder.h"

typedef struct CramFile CramFile;

/* `header` is SAM's text. Borrows the options, the index and the open destinations, of which `index_file` may be NULL.
 * `cards` is NULL, or has an entry a thread as cram_encoder_new takes it. The caller owns the result. */
MUST_CHECK CramFile *cram_start(Destination *destination, Destination *index_file, const OutputOptions *options,
                                const Index *index, const Buffer *header, CardCodecs *const *cards, Error *error);

/* For one of the options' threads. It is the file's. */
CramEncoder *cram_thread_encoder(const CramFile *file, int thread);

/* Takes what an encoder made, in the file's order. */
MUST_CHECK bool cram_write(CramFile *file, const Buffer *bodies, Error *error);
MUST_CHECK bool cram_finish(CramFile *file, Error *error);

/* Without cram_finish, the file gets no end marker. Accepts NULL. */
void cram_release(CramFile *file);
