/* One thread's way from BAM records to the bodies of containers. */
#pragma once
#include "columns.h"
#include "output/card_codecs.h"
#include "output/output_options.h"

/* `card` compresses unless it is NULL. Borrows that, the index and the read groups. The caller owns the result. */
typedef struct CramEncoder CramEncoder;
MUST_CHECK CramEncoder *cram_encoder_new(const OutputOptions *options, const Index *index,
                                         const ReadGroupNumbers *read_groups, CardCodecs *card, Error *error);

/* Accepts NULL. */
void cram_encoder_free(CramEncoder *encoder);

/* Forgets the containers that a failure has left on the card, as their buffer may be gone. */
void cram_encoder_discard(CramEncoder *encoder);

/* The bodies of containers are appended in their order, in this call or in any up to the next cram_encoder_wait.
 * Where containers end depends only on the records since the last cut. */
MUST_CHECK bool cram_encode(CramEncoder *encoder, const char *record, Buffer *bodies, Error *error);

/* Ends the open container, if there is one. */
MUST_CHECK bool cram_encoder_cut(CramEncoder *encoder, Buffer *bodies, Error *error);

/* Whether a container that has ended is still to be appended there. */
bool cram_encoder_owes(const CramEncoder *encoder, const Buffer *bodies);

/* Appends all those. */
MUST_CHECK bool cram_encoder_wait(CramEncoder *encoder, Error *error);
