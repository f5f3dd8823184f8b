/* The card inflaters that one stream has borrowed. Its pieces take them one after another, and overlap. */
#pragma once
#include <pthread.h>

#include "support/stream/card_inflater.h"

typedef struct {
    CardLender *lender;     /* or NULL */
    int count;              /* of those borrowed */
    atomic_int poor_pieces; /* the latest in a row, of which the card could decode less than half */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t released;
    CardInflater *idle[MAX_STREAM_CARDS];
    int idle_count;
} StreamCards;

void stream_cards_init(StreamCards *cards, CardLender *lender);

/* For the source's next piece, from one thread at a time. May wait for a release. NULL if that piece is the host's. */
CardInflater *stream_cards_take(StreamCards *cards, const Source *source);

/* From any thread. Accepts NULL. */
void stream_cards_release(StreamCards *cards, CardInflater *card);

/* Once all have been released. */
void stream_cards_give_back(StreamCards *cards);
