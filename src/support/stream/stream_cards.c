#include "stream_cards.h"

/* What a card leaves is decoded by one thread. After so many, the host's threads take the rest of the file. */
enum { MAX_POOR_PIECES = 8 };

void stream_cards_init(StreamCards *cards, CardLender *lender) {
    *cards = (StreamCards){.lender = lender, .lock = PTHREAD_MUTEX_INITIALIZER, .released = PTHREAD_COND_INITIALIZER};
}

static CardInflater *take_idle(StreamCards *cards, bool waits) {
    pthread_mutex_lock(&cards->lock);
    while (waits && cards->idle_count == 0)
        pthread_cond_wait(&cards->released, &cards->lock);
    CardInflater *card = cards->idle_count > 0 ? cards->idle[--cards->idle_count] : NULL;
    pthread_mutex_unlock(&cards->lock);
    return card;
}

CardInflater *stream_cards_take(StreamCards *cards, const Source *source) {
    if (cards->poor_pieces >= MAX_POOR_PIECES)
        return NULL;
    CardInflater *card = take_idle(cards, false);
    if (!card && card_is_offered(cards->lender, source) && cards->count < cards->lender->share) {
        card = cards->lender->borrow(cards->lender);
        cards->count += card != NULL;
    }
    return card || cards->count == 0 ? card : take_idle(cards, true);
}

void stream_cards_release(StreamCards *cards, CardInflater *card) {
    if (!card)
        return;
    pthread_mutex_lock(&cards->lock);
    cards->idle[cards->idle_count++] = card;
    pthread_cond_signal(&cards->released);
    pthread_mutex_unlock(&cards->lock);
}

void stream_cards_give_back(StreamCards *cards) {
    for (; cards->idle_count > 0; cards->count--)
        cards->lender->give_back(cards->lender, cards->idle[--cards->idle_count]);
}
