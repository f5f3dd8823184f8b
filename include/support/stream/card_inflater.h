/* What a stream needs of a card that inflates. Streams know no devices, so input/device_inflater.h provides it. */
#pragma once
#include "support/stream/block_queue.h"
#include "support/stream/inflater.h"

enum { MAX_CARD_TEXT_BYTES = 16 << 20 }; /* from one run */
enum { MAX_STREAM_CARDS = 3 };           /* a piece is surveyed, one is in its turn, and one's text is handed out */

/* Takes a piece of a gzip file at a time, for one thread at a time. */
typedef struct CardInflater {
    uint8_t *bytes; /* for the caller to fill with the piece, and with INFLATER_INPUT_SLACK after it */
    size_t piece_bytes;

    /* Does all that needs nothing of the pieces before. */
    bool (*survey)(struct CardInflater *card, size_t size, Error *error);

    /* As inflater_run, but it makes the text too, which stays on the card, and moves the window past that. */
    bool (*run)(struct CardInflater *card, Inflater *inflater, uint8_t window[WINDOW_BYTES], InflaterStop *stop,
                Error *error);
    InflaterOutput output; /* has no tokens */

    /* Fills blocks with that text. They come with their sizes. */
    bool (*fetch)(struct CardInflater *card, Block *const *blocks, size_t count, Error *error);

    size_t decoded_bits; /* how much of the piece the card has decoded, and not left to the host */
} CardInflater;

/* Shared by a run's streams, which start before the card is ready. */
typedef struct CardLender {
    atomic_int available; /* how many more can be borrowed now */
    int share;            /* the most that a stream takes, up to MAX_STREAM_CARDS */
    int64_t least_bytes;  /* a shorter file isn't worth the card's start */

    /* From any thread. NULL if there is none after all. */
    CardInflater *(*borrow)(struct CardLender *lender);
    void (*give_back)(struct CardLender *lender, CardInflater *card);
} CardLender;

static inline bool card_is_offered(const CardLender *lender, const Source *source) {
    int64_t position = source_position(source);
    return lender && lender->available > 0 &&
           (source->size < 0 ? position : source->size - position) >= lender->least_bytes;
}
