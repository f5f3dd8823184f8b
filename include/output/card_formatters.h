/* A card's formatters, one for each thread. They make a batch's records there, and deflate them if the file is BGZF, or
 * leave them there for the sort. A thread has one batch at a time, so runs that are under way together can share them.
 */
#pragma once
#include "genes/junctions.h"
#include "index/index.h"
#include "output/output_options.h"

typedef struct CardFormatter CardFormatter;

typedef struct {
    int card;
    size_t bytes;            /* that they may take of it */
    Reference reference;     /* in its memory, */
    JunctionTable annotated; /* as is this */
    bool is_timed;
} FormattingCard;

/* Zeroed, there are none. */
typedef struct {
    CardFormatter **list; /* the threads from `count` on format on the host */
    int count;
    Device *device; /* has the card's copy of the ReferenceText */
    void *text_memory;
} CardFormatters;

/* Whether they make a run with this output faster. */
bool card_formatters_pay(const OutputOptions *options);

/* What they would like to have. With less they work in smaller pieces, and with too little there are none. */
size_t card_formatters_bytes(const OutputOptions *options, const Index *index);

/* Whether they leave nothing for CardDeflaters to do. */
bool card_formatters_deflate_all(const OutputOptions *options);

/* Takes the card's memory now, so that no other process can. Threads for which it has none draw a warning. Call
 * card_formatters_close even after a failure. */
MUST_CHECK bool card_formatters_open(CardFormatters *formatters, const OutputOptions *options, const Index *index,
                                     const FormattingCard *card, Error *error);
void card_formatters_close(CardFormatters *formatters);
