/* Compresses one thread's CRAM containers on a card, while that thread makes the next ones. */
#pragma once
#include "output/cram/block_load.h"

enum { CARD_CODECS_BYTES = 44 << 20 }; /* of the card's memory, at most */

typedef struct CardCodecs CardCodecs;

/* Takes all the memory that it will need, and owns the device even after a failure. The caller owns the result. */
MUST_CHECK CardCodecs *card_codecs_new(Device *device, const LoadKernels *kernels, Error *error);

/* Accepts NULL. */
void card_codecs_free(CardCodecs *codecs);
