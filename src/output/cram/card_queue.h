/* Containers go through a thread's CardCodecs in their order. One load is filled while the card works on another. */
#pragma once
#include "container.h"
#include "output/card_codecs.h"

/* Copies the draft, and appends its body to `bodies` in this call or a later one. `*fits` is false for one that is
 * larger than a load: that is left to the caller, and all before it are done. */
MUST_CHECK bool card_queue_add(CardCodecs *codecs, const Draft *draft, Buffer *bodies, bool *fits, Error *error);

/* Whether one that is on its way goes there. */
bool card_queue_owes(const CardCodecs *codecs, const Buffer *bodies);

/* Appends all that are still on their way. */
MUST_CHECK bool card_queue_finish(CardCodecs *codecs, Error *error);

/* Drops those instead, so that another file can follow a failure. */
void card_queue_discard(CardCodecs *codecs);
