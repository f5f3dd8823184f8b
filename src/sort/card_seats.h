/* The inside of a SortCard. */
#pragma once
#include "device/shelf.h"
#include "sort/sort_card.h"
#include "support/pages.h"

enum { CARD_SLICE_BYTES = 8 << 20 }; /* some 25,000 short reads, whose work hides the wait for the next slice */

/* One thread's place on the card. */
typedef struct {
    Device *device;
    Arena arena;  /* for one part */
    Pages pinned; /* two slices; mapped once the thread has work */
} CardSeat;

struct SortCard {
    char *memory;
    Reference reference;
    Shelf shelf;       /* for one pass */
    size_t kept_bytes; /* at its start, which are the reference's */
    int seat_count;
    CardSeat seats[];
};

/* Before a pass. */
void sort_card_clear_shelf(SortCard *card);
