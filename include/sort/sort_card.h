/* What a sort's threads need to sort and unpack their parts on a card. It is slow to make, so one sort after another
 * may use it. */
#pragma once
#include "device/device.h"
#include "index/reference.h"

typedef struct {
    Device *(*new_device)(int card, bool is_timed, Error *error);
    int card;
    int threads; /* of the sort; 0 when nothing is sorted */
    bool is_timed;
    size_t table_bytes;    /* what the consumers will put on the shelf */
    Reference reference;   /* borrowed */
    bool copies_reference; /* or it is on the card already */
} SortCardOptions;

typedef struct SortCard SortCard;

/* The most of the card's memory that is of use. */
size_t sort_card_bytes(const SortCardOptions *options);

/* Takes up to `bytes` of it now, so that no other process can before the records are sorted. With fewer than it wants,
 * some threads sort on the CPU. Returns NULL if all do; when a failure is the cause, that draws a warning. The caller
 * owns the result. */
SortCard *sort_card_open(const SortCardOptions *options, size_t bytes);

/* Accepts NULL. */
void sort_card_close(SortCard *card);
